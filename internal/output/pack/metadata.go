package pack

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"path/filepath"
	"strings"
	"unicode"
	"unicode/utf8"

	"dagger/kiln/internal/output/wheel"
	"dagger/kiln/internal/spec"
	"dagger/kiln/internal/sys/files"
	"dagger/kiln/internal/sys/version"
	"dagger/kiln/internal/target/backend"
)

func (o *Options) checkMetadata(problems *spec.Problems) {
	for _, field := range [][2]string{{"--summary", o.Summary}, {"--license", o.License}, {"--url", o.URL}} {
		flag, text := field[0], field[1]
		switch {
		case text != "" && o.Format != Wheel:
			problems.Addf(flag, "only a wheel has this field: add --format wheel, or drop it")
		case !utf8.ValidString(text) || strings.ContainsFunc(text, unicode.IsControl) ||
			utf8.RuneCountInString(text) > wheel.MaxSummary:
			problems.Addf(flag, "give one line of up to %d characters", wheel.MaxSummary)
		}
	}
	if o.URL != "" && !isWebAddress(o.URL) {
		problems.Addf("--url", "%.200q is not a web address: give one that starts with https://", o.URL)
	}
}

func isWebAddress(text string) bool {
	address, err := url.Parse(text)
	return err == nil && (address.Scheme == "https" || address.Scheme == "http") && address.Hostname() != "" &&
		address.User == nil && !strings.Contains(text, " ")
}

// writeMetadata names no address unless the user gives one: a source's repository can be private.
func (t Tree) writeMetadata(ctx context.Context, w *wheel.Wheel, o Options) error {
	var metadata strings.Builder
	add := func(name, value string) {
		if value != "" {
			fmt.Fprintf(&metadata, "%s: %s\n", name, value)
		}
	}
	add("Metadata-Version", "2.4")
	add("Name", w.Project)
	add("Version", w.Version)
	add("Summary", cmp.Or(o.Summary, "The libraries of "+t.defaultName()+" for "+t.label()))
	// PyPI checks a License-Expression against SPDX's list, and takes any text here.
	add("License", o.License)
	if o.URL != "" {
		add("Project-URL", "Homepage, "+o.URL)
	}
	add("Requires-Python", ">=3.8")
	for _, requirement := range t.Requirements() {
		add("Requires-Dist", requirement)
	}
	for _, name := range t.paths() {
		if licence, isLicence := strings.CutPrefix(name, "share/licenses/"); isLicence {
			add("License-File", licence)
			if err := files.Copy(w.Licences(filepath.FromSlash(licence)), t.audited(ctx), name); err != nil {
				return err
			}
		}
	}
	if err := files.Write(w.Path(w.Info, "METADATA"), []byte(metadata.String())); err != nil {
		return err
	}
	headers := "Wheel-Version: 1.0\nGenerator: kiln " + version.Number + "\nRoot-Is-Purelib: false\n"
	return files.Write(w.Path(w.Info, "WHEEL"), []byte(headers))
}

// Requirements lists the Python packages that the tree's libraries load.
func (t Tree) Requirements() []string {
	if t.Promises.CUDARuntime != backend.RuntimePip {
		return nil
	}
	_, cudaVersion, _ := strings.Cut(t.Manifest.Toolchain.Name, backend.CUDA.Name)
	return backend.PipRequirements[cudaVersion]
}
