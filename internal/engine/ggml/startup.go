package ggml

import (
	"bytes"
	_ "embed"
	"os"
	"path/filepath"
	"text/template"

	"dagger/kiln/internal/output/binary"
	"dagger/kiln/internal/spec"
	"dagger/kiln/internal/sys/files"
	"dagger/kiln/internal/target/platform"
)

var (
	//go:embed cpucheck.c.tmpl
	cpuCheckText string
	cpuCheck     = template.Must(template.New("").Parse(cpuCheckText))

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
	level := s.Platform().CPULevel(s.CPU)
	if len(level.Features) > 0 {
		data := map[string]any{"Level": level, "Section": binary.CPUCheckSection}
		if err := cpuCheck.Execute(code, data); err != nil {
			return err
		}
	}
	if !s.Shared {
		code.WriteString(keepLoaded)
	}
	if s.Platform().OS.ABI == platform.ABIMusl {
		code.WriteString(threadStacks)
	}
	return files.Replace(path, code.Bytes())
}
