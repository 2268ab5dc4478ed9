package request

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"pgregory.net/rapid"

	"dagger/kiln/internal/stage"
	"dagger/kiln/internal/target"
	"dagger/kiln/internal/testkit"
)

const mac, arm = target.MacOS, target.LinuxArm64

func sdk(isOne bool) map[string]SourceOptions {
	return map[string]SourceOptions{stage.MacOSSDK: {Dir: func(string) bool { return isOne }}}
}

func TestProblemsOfTargets(t *testing.T) {
	for want, o := range map[string]Options{
		"Metal is in Apple's SDK, which kiln may not ship: pass your own with --macos-sdk": {Platform: mac, Backends: []string{"metal"}},

		"Apple's BLAS is in Apple's SDK":                 {Platform: mac, Backends: []string{"blas"}},
		"raise --macos-version, or drop blas":            {Platform: mac, Backends: []string{"blas"}, MacOSVersion: "13.2.1", Sources: sdk(true)},
		"there is no metal for linux/amd64":              {Backends: []string{"metal"}},
		"there is no cuda for darwin/arm64":              {Platform: mac, CUDA: true},
		"vulkan has no lock for linux/arm64":             {Platform: arm, Backends: []string{"vulkan"}},
		`linux/arm64 has no level "avx2"`:                {Platform: arm, CPU: "avx2"},
		"native is the builder's CPU":                    {Platform: arm, CPU: "native"},
		`"10.15" is no version of macOS for arm64`:       {Platform: mac, MacOSVersion: "10.15"},
		`"sonoma" is no version of macOS`:                {Platform: mac, MacOSVersion: "sonoma"},
		"--macos-version: this is a build without macOS": {MacOSVersion: "14"},
		"--macos-sdk: this is no SDK":                    {Platform: mac, Sources: sdk(false)},
		"macOS has no OpenSSL":                           {Platform: mac, OpenSSL: true},
		"builds for this machine, which is linux/amd64":  {Platform: mac, Toolchain: System},
		"use --toolchain system, or `dagger call`":       {Host: mac},
		`"86" is not an AMD architecture`:                {ROCm: true, GPUArchs: []string{"86"}},
		"--gpu-archs: this is a build without ROCm":      {CUDA: true, GPUArchs: []string{"gfx942"}},
		`--rocm-path: "rocm" is relative`:                {ROCm: true, ROCmPath: "rocm"},
		"only as plugins can they share a tree":          {ROCm: true, CUDA: true},
		"kiln sets GPU_TARGETS itself: use --gpu-archs":  {ROCm: true, CMakeArgs: "-DGPU_TARGETS=gfx942"},
	} {
		o.Command = "build-llama"
		_, problems := Validate(o)
		assert.ErrorContains(t, problems.Err(), want)
	}
}

func TestAMacBuildsMetalUnlessToldOtherwise(t *testing.T) {
	r := valid(t, Options{Host: mac, Toolchain: System})
	assert.Equal(t, target.Target{
		Platform: mac, MacOSVersion: "13.3", AppleSDK: true, CPU: "dotprod", Backends: []string{"blas", "metal"}, BLASVendor: "Apple",
	}, r.Target)
	assert.Equal(t, []string{stage.GGMLSource}, stages(r)["ggml"].Inputs)
	assert.Empty(t, valid(t, Options{Host: mac, Toolchain: System, Backends: []string{"cpu"}}).Backends)
}

func TestApplesBLASIsADefaultFromTheMacOSThatHasIt(t *testing.T) {
	testkit.Property(t, func(t *rapid.T) {
		major, minor := rapid.IntRange(11, 27).Draw(t, "major"), rapid.IntRange(0, 12).Draw(t, "minor")
		r := valid(t, Options{Platform: mac, MacOSVersion: fmt.Sprintf("%d.%d", major, minor), Sources: sdk(true)})
		assert.Equal(t, major*100+minor >= 1303, r.Has(target.BLAS))
	})
}

func TestCUDAAndROCmShareAListOfArchitectures(t *testing.T) {
	r := valid(t, Options{Backends: []string{"hip", "cuda"}, CPU: "all", Toolchain: System, GPUArchs: []string{"gfx942,86,GFX1100"}})
	assert.Equal(t, []string{"86"}, r.CUDAArchs())
	assert.Equal(t, []string{"gfx1100", "gfx942"}, r.HIPArchs())
}
