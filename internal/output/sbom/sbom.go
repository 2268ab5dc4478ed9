// Package sbom describes an output in CycloneDX. Like the manifest, it is the same for equal builds.
package sbom

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"slices"

	cdx "github.com/CycloneDX/cyclonedx-go"
	"github.com/package-url/packageurl-go"

	"dagger/kiln/internal/output/manifest"
	"dagger/kiln/internal/sys/files"
)

// Path is the SBOM's place in an output.
const Path = manifest.SBOMPath

// Write adds the SBOM to an output that has all its other files, except the manifest m. tree is empty, or the
// directory of the tree that a binding carries.
func Write(ctx context.Context, out, tree string, m manifest.Manifest, licences Licences) error {
	output, err := manifest.ScanContext(ctx, out)
	if err != nil {
		return err
	}
	output = slices.DeleteFunc(output, func(file manifest.File) bool { return file.Path == Path })
	var names []string
	for _, file := range output {
		names = append(names, file.Path)
	}
	var components []cdx.Component
	for _, origin := range m.Sources {
		components = append(components, ofSource(origin, nil, licences.Projects, licences.Submodules[origin.Name]))
	}
	vendored, err := ofVendored(out, names)
	if err != nil {
		return err
	}
	wheels, packed, err := ofArchives(out, output)
	if err != nil {
		return err
	}
	components = slices.Concat(components, vendored, wheels, ofToolchain(m.Toolchain, slices.Concat(names, packed)))
	if tree != "" {
		engines, err := ofTree(tree)
		if err != nil {
			return err
		}
		components = append(components, engines)
	}

	kiln := cdx.Component{Type: cdx.ComponentTypeApplication, Name: "kiln", Version: m.Kiln}
	bom := cdx.NewBOM()
	name := m.Request.Command + " for " + m.Request.Platform
	bom.Metadata = &cdx.Metadata{
		Component: &cdx.Component{Type: cdx.ComponentTypeLibrary, Name: name},
		Tools:     &cdx.ToolsChoice{Components: &[]cdx.Component{kiln}},
	}
	bom.Components = &components
	bom.SerialNumber, err = serialNumber(bom, output)
	if err != nil {
		return err
	}
	var text bytes.Buffer
	encoder := cdx.NewBOMEncoder(&text, cdx.BOMFileFormatJSON).SetPretty(true).SetEscapeHTML(false)
	if err := encoder.EncodeVersion(bom, cdx.SpecVersion1_6); err != nil {
		return err
	}
	return files.Write(filepath.Join(out, Path), text.Bytes())
}

// ofTree returns a tree's own SBOM as one component.
func ofTree(tree string) (cdx.Component, error) {
	bom, err := files.ReadJSON[cdx.BOM](filepath.Join(tree, Path))
	if err != nil || bom.Metadata == nil || bom.Metadata.Component == nil {
		return cdx.Component{}, cmp.Or(err, errors.New("the tree's SBOM does not describe it: build the tree again"))
	}
	c := *bom.Metadata.Component
	c.Scope, c.Components = cdx.ScopeRequired, bom.Components
	return c, nil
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

// ofSource describes a source or a submodule. own is a submodule's licence files.
func ofSource(
	origin manifest.Source, own []Licence, projects map[string]string, licences SubmoduleLicences,
) cdx.Component {
	c := cdx.Component{
		Type: cdx.ComponentTypeLibrary, Scope: cdx.ScopeRequired, Name: origin.Name,
		Version: cmp.Or(origin.Ref, origin.Commit), Hashes: sha256(origin.SHA256),
	}
	// A submodule's own files come first: a submodule called ggml has a project's name, but can be a fork.
	var texts cdx.Licenses
	for _, licence := range own {
		texts = append(texts, licence.choice())
	}
	if texts != nil {
		c.Licenses = &texts
	} else if id := projects[origin.Name]; id != "" {
		c.Licenses = &cdx.Licenses{{License: &cdx.License{ID: id}}}
	}
	if origin.Repo != "" {
		c.ExternalReferences = &[]cdx.ExternalReference{{Type: cdx.ERTypeVCS, URL: origin.Repo}}
	}
	if origin.Commit != "" {
		c.Pedigree = &cdx.Pedigree{Commits: &[]cdx.Commit{{UID: origin.Commit}}}
	}
	if origin.Patches != nil {
		c.Pedigree = cmp.Or(c.Pedigree, &cdx.Pedigree{})
		c.Pedigree.Patches = ofPatches(origin.Patches)
	}
	var submodules []cdx.Component
	for _, submodule := range origin.Submodules {
		submodules = append(submodules, ofSource(submodule, licences[submodule.Name], projects, licences))
	}
	if submodules != nil {
		c.Components = &submodules
	}
	return c
}

// ofPatches describes each patch in the text of its diff, because CycloneDX has no field for a patch's name or hash.
func ofPatches(patches []manifest.Patch) *[]cdx.Patch {
	var described []cdx.Patch
	for _, p := range patches {
		text := &cdx.AttachedText{ContentType: "text/plain", Content: "SHA256 (" + p.Name + ") = " + p.SHA256}
		described = append(described, cdx.Patch{Type: cdx.PatchTypeUnofficial, Diff: &cdx.Diff{Text: text}})
	}
	return &described
}

// ofToolchain lists each package once. A package with a file among names is required. The other packages only built the
// output.
func ofToolchain(t manifest.Toolchain, names []string) (components []cdx.Component) {
	places := bundledPlaces(names)
	for _, lock := range t.Locks() {
		for _, p := range lock.Packages {
			qualifiers := packageurl.QualifiersFromMap(map[string]string{"build": p.Build, "channel": lock.Channel})
			purl := packageurl.NewPackageURL(packageurl.TypeConda, "", p.Name, p.Version, qualifiers, "").String()
			if slices.ContainsFunc(components, func(c cdx.Component) bool { return c.PackageURL == purl }) {
				continue
			}
			c := cdx.Component{
				Type: cdx.ComponentTypeLibrary, Scope: cdx.ScopeExcluded, Name: p.Name, Version: p.Version,
				PackageURL: purl, Hashes: sha256(p.SHA256), Licenses: named(p.License),
			}
			if found := places[p.Name]; found != nil {
				c.Scope = cdx.ScopeRequired
				c.Evidence = &cdx.Evidence{Occurrences: &found}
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
