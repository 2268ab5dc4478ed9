package audit

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestOnlyDirectoriesOfROCmAndMPICountAsTheMachines(t *testing.T) {
	for dir, want := range map[string]bool{
		"/opt/rocm-7.1.0/lib": true, "/opt/openmpi5/lib": true, "/usr/lib/llvm": true,
		"/home/me/ompi_install/lib": true,
		"/home/me/compile/lib":      false, "/tmp/procmail": false, "/usr/../tmp/build": false,
	} {
		assert.Equal(t, want, isMachineDir(dir), dir)
	}
}
