package launcher

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestArgumentsThatMayNameTheUsersFiles(t *testing.T) {
	for argument, want := range map[string]bool{
		"-DCMAKE_C_FLAGS=-include /home/me/a.h": true, "-DCMAKE_C_FLAGS=-O2 -I/opt/x": true, "-DX=a;/b": true,
		"-DCMAKE_C_FLAGS=@/tmp/flags": true, "-DX_FLAGS=-Wl,-T,/a.ld": true, "-DX=../../a": true,
		"-DGGML_CUDA_FA=OFF": false, "-DCMAKE_INSTALL_RPATH=$ORIGIN/../lib": false, "-DX=src/a.h": false,
	} {
		assert.Equal(t, want, NamesOutsidePath(argument), argument)
	}
}
