package ggml

import (
	"bytes"
	_ "embed"
	"os"
	"path/filepath"
	"slices"

	"dagger/kiln/internal/output/binary"
	"dagger/kiln/internal/output/cpulevel"
	"dagger/kiln/internal/spec"
	"dagger/kiln/internal/sys/files"
	"dagger/kiln/internal/target/platform"
)

var (
	//go:embed keeploaded.c.txt
	keepLoaded string

	//go:embed threadstacks.c.txt
	threadStacks string
)

// addStartupCode appends constructors to ggml.c. That file is compiled for the baseline CPU, every static link takes
// it, and its shared library loads before the CPU backend's library.
func addStartupCode(dir string, s spec.Settings) error {
	path := filepath.Join(dir, "src", "ggml.c")
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	code := bytes.NewBuffer(text)
	level := s.LowestCPULevel()
	if s.Platform().OS.ABI != platform.ABIWindows {
		// On Linux ggml asks the kernel for AMX, and does without it if the kernel refuses.
		isAMX := func(feature platform.CPUFeature) bool { return feature.Extension == binary.AMX }
		level.Features = slices.DeleteFunc(slices.Clone(level.Features), isAMX)
	}
	if err := cpulevel.WriteCheck(code, level); err != nil {
		return err
	}
	if !s.Shared {
		code.WriteString(keepLoaded)
	}
	if s.Platform().OS.ABI == platform.ABIMusl {
		code.WriteString(threadStacks)
	}
	return files.Replace(path, code.Bytes())
}
