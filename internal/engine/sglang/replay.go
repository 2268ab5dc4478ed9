package sglang

import (
	"cmp"
	"path"
	"regexp"
	"strings"

	"dagger/kiln/internal/output/wheel"
)

var plainPin = regexp.MustCompile(`^\w[\w.-]*==\w[\w.!+]*$`)

// replay takes from the original manifest what no flag can say, such as the versions that pip chose.
func (r resolver) replay() {
	w := &r.Wheels
	w.ForCUDA12 = r.Original.Request.Wheels.ForCUDA12
	if !w.TorchFromConda {
		indexes := cmp.Or(w.IndexURL, "your wheelhouse or its default index") + " " + w.TorchIndexURL
		r.Downloads = append(r.Downloads, "have pip take packages from "+strings.TrimSpace(indexes))
	}
	switch {
	case isPublished(*w):
		r.pinDownloads()
	case buildsKernel(*w):
		r.pinTorch()
	}
}

func (r resolver) pinDownloads() {
	for _, file := range r.Original.Files {
		name, err := wheel.ParseName(file.Path)
		if err == nil && path.Dir(file.Path) == "." {
			r.DownloadPins = append(r.DownloadPins, name.Project+"=="+name.Version)
		}
	}
	r.Downloads = append(r.Downloads, "download "+strings.Join(r.DownloadPins, ", "))
}

// pinTorch pins torch and its dependencies. The output's own wheels are built again.
func (r resolver) pinTorch() {
	for _, installed := range r.Original.Toolchain.Pip {
		pin := installed.Name + "==" + installed.Version
		if !plainPin.MatchString(pin) {
			r.Problems.Addf("manifest", "%q is not a pinned pip package: copy it again from the output", pin)
		}
		r.BuildPins = append(r.BuildPins, pin)
	}
}
