package audit

import (
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"

	"dagger/kiln/internal/output/artifact"
	"dagger/kiln/internal/spec"
)

func TestRemediesNameOnlyFlagsThatTheOutputsBuildTakes(t *testing.T) {
	// Only the commands that have --cpu and --gpu-archs make the promises of the checks that name them.
	everywhere := []string{"--cmake-args", "--cpu", "--gpu-archs", "--offload-arch"}
	ggml := &artifact.Consumer{}
	for _, c := range []struct {
		promises artifact.Promises
		want     []string
	}{
		{artifact.Promises{Target: spec.Target{PlatformName: "linux/amd64"}, Packed: true}, nil},
		{artifact.Promises{Target: spec.Target{PlatformName: "windows/amd64"}, Consumer: ggml}, nil},
		{artifact.Promises{Target: spec.Target{PlatformName: "darwin/arm64"}}, []string{"--macos-version"}},
		{
			artifact.Promises{Target: spec.Target{PlatformName: "linux/amd64", OpenMP: true}, Consumer: ggml},
			[]string{"--no-openmp"},
		},
	} {
		s := &subject{promises: c.promises}
		var named []string
		for _, check := range checks {
			remedy := check.remedy + s.remedyByFlag(check.name)
			named = append(named, regexp.MustCompile(`--[a-z-]+`).FindAllString(remedy, -1)...)
		}
		assert.Subset(t, append(c.want, everywhere...), named, c.promises.PlatformName)
		assert.Subset(t, named, c.want)
	}
}
