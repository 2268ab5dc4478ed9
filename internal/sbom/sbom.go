// Package sbom describes an output in CycloneDX. Like the manifest, it has no time and no serial number.
package sbom

import (
	"bytes"
	"cmp"
	"os"
	"path/filepath"
	"slices"

	cdx "github.com/CycloneDX/cyclonedx-go"

	"dagger/kiln/internal/files"
	"dagger/kiln/internal/manifest"
	"dagger/kiln/internal/recipe"
	"dagger/kiln/internal/source"
)

// Path is the SBOM's place in an output.
const Path = "share/kiln/sbom.cdx.json"

// Write adds the SBOM to an output that has all its other files, but for the manifest m.
func Write(out string, m manifest.Manifest) error {
	names, err := files.List(os.DirFS(out))
	if err != nil {
		return err
	}
	var components []cdx.Component
	for _, origin := range m.Sources {
		components = append(components, ofSource(origin))
	}
	vendored, err := ofVendored(out, names)
	if err != nil {
		return err
	}
	wheels, packed, err := ofArchives(out, names)
	if err != nil {
		return err
	}
	components = slices.Concat(components, vendored, wheels, ofToolchain(m.Toolchain, slices.Concat(names, packed)))

	bom := cdx.NewBOM()
	bom.Metadata = &cdx.Metadata{
		Component: &cdx.Component{Type: cdx.ComponentTypeLibrary, Name: m.Request.Command + " for " + m.Request.Platform},
		Tools:     &cdx.ToolsChoice{Components: &[]cdx.Component{{Type: cdx.ComponentTypeApplication, Name: "kiln"}}},
	}
	bom.Components = &components
	var text bytes.Buffer
	if err := cdx.NewBOMEncoder(&text, cdx.BOMFileFormatJSON).SetPretty(true).SetEscapeHTML(false).EncodeVersion(bom, cdx.SpecVersion1_6); err != nil {
		return err
	}
	return files.Write(filepath.Join(out, Path), text.Bytes())
}

// named is a licence by whatever its package calls it, which need not be an SPDX expression.
func named(licence string) *cdx.Licenses {
	if licence == "" {
		return nil
	}
	return &cdx.Licenses{{License: &cdx.License{Name: licence}}}
}

func sha256(sum string) *[]cdx.Hash {
	if sum == "" {
		return nil
	}
	return &[]cdx.Hash{{Algorithm: cdx.HashAlgoSHA256, Value: sum}}
}

func ofSource(origin source.Origin) cdx.Component {
	c := cdx.Component{
		Type: cdx.ComponentTypeLibrary, Scope: cdx.ScopeRequired, Name: origin.Name,
		Version: cmp.Or(origin.Ref, origin.Commit), Hashes: sha256(origin.SHA256),
	}
	if engine := recipe.Titled(origin.Name); engine != nil {
		c.Licenses = &cdx.Licenses{{License: &cdx.License{ID: engine.Licence}}}
	}
	if origin.Repo != "" {
		c.ExternalReferences = &[]cdx.ExternalReference{{Type: cdx.ERTypeVCS, URL: origin.Repo}}
	}
	if origin.Commit != "" {
		c.Pedigree = &cdx.Pedigree{Commits: &[]cdx.Commit{{UID: origin.Commit}}}
	}
	var submodules []cdx.Component
	for _, submodule := range origin.Submodules {
		submodules = append(submodules, ofSource(submodule))
	}
	if submodules != nil {
		c.Components = &submodules
	}
	return c
}

// ofToolchain lists each package once. One that has a file among names is required, and the others only built the output.
func ofToolchain(t manifest.Toolchain, names []string) (components []cdx.Component) {
	places := bundledPlaces(names)
	for _, lock := range t.Locks() {
		for _, p := range lock.Packages {
			purl := "pkg:conda/" + p.Name + "@" + p.Version + "?build=" + p.Build + "&channel=" + lock.Channel
			if slices.ContainsFunc(components, func(c cdx.Component) bool { return c.PackageURL == purl }) {
				continue
			}
			c := cdx.Component{
				Type: cdx.ComponentTypeLibrary, Scope: cdx.ScopeExcluded, Name: p.Name, Version: p.Version,
				PackageURL: purl, Hashes: sha256(p.SHA256), Licenses: named(p.License),
			}
			if found := places[p.Name]; found != nil {
				c.Scope, c.Evidence = cdx.ScopeRequired, &cdx.Evidence{Occurrences: &found}
				delete(places, p.Name)
			}
			components = append(components, c)
		}
	}
	for _, p := range t.Pip {
		components = append(components, cdx.Component{
			Type: cdx.ComponentTypeLibrary, Scope: cdx.ScopeExcluded, Name: p.Name, Version: p.Version,
			PackageURL: pypiURL(p.Name, p.Version), Hashes: sha256(p.SHA256),
		})
	}
	return slices.Concat(components, ofMachine(t.Tools, places))
}
