package sbom

import (
	"cmp"
	"fmt"
	"maps"
	"net/mail"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	cdx "github.com/CycloneDX/cyclonedx-go"
	"github.com/package-url/packageurl-go"

	"dagger/kiln/internal/output/manifest"
	"dagger/kiln/internal/output/wheel"
)

// packageOf maps the files that an output can take from a toolchain to their conda packages.
var (
	packageOf = map[string]string{
		"libstdc++": "libstdcxx", "libgcc_s": "libgcc", "libgomp": "libgomp",
		"libgfortran": "libgfortran5", "libquadmath": "libgcc",
		"libcudart": "cuda-cudart", "libcublas": "libcublas", "libcublasLt": "libcublas",
		"libomp": "llvm-openmp", "libiomp5": "llvm-openmp",
		"libopenblas": "libopenblas", "libopenblasp": "libopenblas",
		"libnuma": "libnuma", "numactl": "numactl", "libtcmalloc_minimal": "gperftools", "libtbbmalloc": "tbb",
	}
	bundledFile = regexp.MustCompile(`(?:^bin/|(?:^|/)(?:lib|runtime|[^/]*\.libs|\.dylibs)/)([\w+]+)[^/]*$`)
)

func bundledPlaces(names []string) map[string][]cdx.EvidenceOccurrence {
	places := map[string][]cdx.EvidenceOccurrence{}
	for _, name := range names {
		match := bundledFile.FindStringSubmatch(name)
		if match == nil || packageOf[match[1]] == "" {
			continue
		}
		owner := packageOf[match[1]]
		places[owner] = append(places[owner], cdx.EvidenceOccurrence{Location: name})
	}
	return places
}

// ofMachine lists a system toolchain's tools, and the bundled files that came from no lock.
func ofMachine(tools map[string]string, places map[string][]cdx.EvidenceOccurrence) (components []cdx.Component) {
	for _, name := range slices.Sorted(maps.Keys(tools)) {
		components = append(components, cdx.Component{
			Type: cdx.ComponentTypeApplication, Scope: cdx.ScopeExcluded, Name: name, Version: tools[name],
		})
	}
	for _, name := range slices.Sorted(maps.Keys(places)) {
		components = append(components, cdx.Component{
			Type: cdx.ComponentTypeLibrary, Scope: cdx.ScopeRequired, Name: name,
			Evidence: &cdx.Evidence{Occurrences: new(places[name])},
		})
	}
	return components
}

// vendoredLicence matches the licence of a project inside an engine's source: in the project's directory, or as
// LICENSE-name.
var vendoredLicence = regexp.MustCompile(`^share/licenses/[^/]+/` +
	`(?:(?:vendor|third_?party|src)/(?:.+/)?([^/]+)/[^/]+|(?:[^/]+/)?LICENSE-([^/.]+)[^/]*)$`)

// ofVendored lists the vendored projects with their licence files.
func ofVendored(out string, names []string) (components []cdx.Component, err error) {
	for _, name := range names {
		match := vendoredLicence.FindStringSubmatch(name)
		if match == nil {
			continue
		}
		licence, err := readLicence(os.DirFS(out), name)
		if err != nil {
			return nil, err
		}
		project := cmp.Or(match[1], match[2])
		i := slices.IndexFunc(components, func(c cdx.Component) bool { return c.Name == project })
		if i < 0 {
			i = len(components)
			components = append(components,
				cdx.Component{Type: cdx.ComponentTypeLibrary, Name: project, Licenses: &cdx.Licenses{}})
		}
		*components[i].Licenses = append(*components[i].Licenses, licence.choice())
	}
	return components, nil
}

// ofArchives lists the wheels, and returns the files of every archive under its name.
func ofArchives(out string, output []manifest.File) (components []cdx.Component, packed []string, err error) {
	for _, file := range output {
		name := file.Path
		if path.Ext(name) != ".whl" && path.Ext(name) != ".zip" {
			continue
		}
		c, inside, err := readArchive(filepath.Join(out, name), file.SHA256)
		if err != nil {
			return nil, nil, fmt.Errorf("%s: %w", name, err)
		}
		if c.Name != "" {
			components = append(components, c)
		}
		for _, one := range inside {
			packed = append(packed, path.Join(name, one))
		}
	}
	return components, packed, nil
}

var metadataFile = regexp.MustCompile(`^[^/]*\.dist-info/METADATA$`)

func readArchive(archive, sum string) (c cdx.Component, names []string, err error) {
	in, err := wheel.Open(archive)
	if err != nil {
		return c, nil, err
	}
	defer in.Close()
	for _, entry := range in.Entries {
		names = append(names, entry.Name)
	}
	i := slices.IndexFunc(names, metadataFile.MatchString)
	if i < 0 {
		return c, names, nil
	}
	metadata, err := in.Entries[i].Open()
	if err != nil {
		return c, nil, err
	}
	defer metadata.Close()
	message, err := mail.ReadMessage(metadata)
	if err != nil {
		return c, nil, err
	}
	h := message.Header
	c = cdx.Component{
		Type: cdx.ComponentTypeLibrary, Scope: cdx.ScopeRequired, Name: h.Get("Name"), Version: h.Get("Version"),
		Hashes: sha256(sum), Licenses: named(licenceOf(h)),
	}
	c.PackageURL = pypiURL(c.Name, c.Version)
	return c, names, nil
}

func pypiURL(name, version string) string {
	name = strings.ToLower(strings.ReplaceAll(name, "_", "-"))
	return packageurl.NewPackageURL(packageurl.TypePyPi, "", name, version, nil, "").String()
}

func licenceOf(h mail.Header) string {
	var classified string
	for _, classifier := range h["Classifier"] {
		if strings.HasPrefix(classifier, "License ::") {
			classified = classifier[strings.LastIndex(classifier, "::")+2:]
		}
	}
	// License may be a whole text.
	return strings.TrimSpace(cmp.Or(h.Get("License-Expression"), classified, fmt.Sprintf("%.200s", h.Get("License"))))
}
