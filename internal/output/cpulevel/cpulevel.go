// Package cpulevel writes the code with which a tree's ggml checks the CPU, and chooses among the levels of its CPU
// backend.
package cpulevel

import (
	"embed"
	"io"
	"text/template"

	"dagger/kiln/internal/output/binary"
	"dagger/kiln/internal/target/platform"
)

//go:embed *.tmpl
var templateFiles embed.FS

var templates = template.Must(template.New("").Funcs(template.FuncMap{
	"checkSection": func() string { return binary.CPUCheckSection },
}).ParseFS(templateFiles, "*.tmpl"))

// WriteCheck writes a C constructor that stops the program on a CPU below the level.
func WriteCheck(out io.Writer, level platform.CPULevel) error {
	if len(level.Features) == 0 {
		return nil
	}
	return templates.ExecuteTemplate(out, "cpucheck.c.tmpl", level)
}
