package e2e

import (
	"path/filepath"
	"strings"
	"testing"

	cdx "github.com/CycloneDX/cyclonedx-go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/xeipuuv/gojsonschema"

	"dagger/kiln/internal/e2e/testkit"
	"dagger/kiln/internal/output/sbom"
	"dagger/kiln/internal/sys/version"
)

// decodeSBOM validates an output's SBOM against the CycloneDX schema, and returns the SBOM.
func decodeSBOM(t *testing.T, out string) cdx.BOM {
	t.Helper()
	text := testkit.Read(t, out, sbom.Path)
	module := cmd("go", "list", "-m", "-f", "{{.Dir}}", "github.com/CycloneDX/cyclonedx-go").run(t)
	schemas := filepath.Join(strings.TrimSpace(module), "schema")
	// Preload the referenced schemas, so that nothing is downloaded. kiln writes no signature, so that schema is a
	// stub.
	loader := gojsonschema.NewSchemaLoader()
	const signatureSchema = `{"$id": "http://cyclonedx.org/schema/jsf-0.82.schema.json", ` +
		`"definitions": {"signature": {}}}`
	require.NoError(t, loader.AddSchemas(
		gojsonschema.NewStringLoader(testkit.Read(t, schemas, "spdx.schema.json")),
		gojsonschema.NewStringLoader(signatureSchema),
	))
	schema, err := loader.Compile(gojsonschema.NewStringLoader(testkit.Read(t, schemas, "bom-1.6.schema.json")))
	require.NoError(t, err)
	result, err := schema.Validate(gojsonschema.NewStringLoader(text))
	require.NoError(t, err)
	assert.Empty(t, result.Errors())

	var bom cdx.BOM
	require.NoError(t, cdx.NewBOMDecoder(strings.NewReader(text), cdx.BOMFileFormatJSON).Decode(&bom))
	return bom
}

// readSBOM returns the first component of each name.
func readSBOM(t *testing.T, out string) map[string]cdx.Component {
	t.Helper()
	components := map[string]cdx.Component{}
	for _, c := range *decodeSBOM(t, out).Components {
		_, seen := components[c.Name]
		if !seen {
			components[c.Name] = c
		}
	}
	return components
}

func TestSBOMHasSourcesToolchainAndBundledLibrariesWithTheirLicences(t *testing.T) {
	t.Parallel()
	source := testkit.Write(t, smallLlama(t), map[string]string{"vendor/miniaudio/LICENSE": "its own terms"})
	commit := testkit.Commit(t, source)
	tree, _ := kiln("build-llama", "--repo", source, "--ref", "main", "--programs", "llama-cli").build(t)
	components := readSBOM(t, tree)
	licence := func(name string) *cdx.License {
		require.NotNil(t, components[name].Licenses, name)
		return (*components[name].Licenses)[0].License
	}
	assert.Equal(t, "MIT", licence("llama.cpp").ID)
	assert.Equal(t, commit, (*components["llama.cpp"].Pedigree.Commits)[0].UID)
	assert.Equal(t, "its own terms", licence("miniaudio").Text.Content)
	assert.Equal(t, cdx.ScopeExcluded, components["cmake"].Scope)
	assert.Contains(t, licence("cmake").Name, "BSD")
	assert.Equal(t, cdx.ScopeRequired, components["libgomp"].Scope)
	assert.Equal(t, "lib/runtime/libgomp.so.1", (*components["libgomp"].Evidence.Occurrences)[0].Location)
	assert.Contains(t, licence("libgomp").Name, "GCC-exception")
}

func TestSBOMHasKilnsVersionAndASerialNumberOfItsOwn(t *testing.T) {
	t.Parallel()
	assert.Equal(t, "kiln version "+version.Number+"\n", kiln("--version").run(t))
	var serials []string
	for _, flag := range []string{"--jobs=1", "--jobs=2", "--no-openmp"} {
		tree, _ := kiln("build-ggml", "--source", smallGGML(), flag).build(t)
		bom := decodeSBOM(t, tree)
		assert.Equal(t, version.Number, (*bom.Metadata.Tools.Components)[0].Version)
		assert.Equal(t, version.Number, readManifest(t, tree).Kiln)
		serials = append(serials, bom.SerialNumber)
	}
	assert.Equal(t, serials[0], serials[1])
	assert.NotEqual(t, serials[0], serials[2])
}

func TestSBOMHasTheLicencesOfSubmodules(t *testing.T) {
	t.Parallel()
	ggml := testkit.Write(t, overlay(t, "ggml-small"), map[string]string{
		"LICENSE": "a fork's terms", "src/x/LICENSE": "",
	})
	commit := testkit.Commit(t, ggml)
	source := testkit.Write(t, overlay(t, "sd/base", "sd/650"), map[string]string{
		".gitmodules": "[submodule \"ggml\"]\npath = ggml\nurl = " + ggml + "\n",
	})
	testkit.Commit(t, source)
	testkit.Git(t, source, "clone", "--quiet", ggml, "ggml")
	testkit.Git(t, source, "update-index", "--add", "--cacheinfo", "160000", commit, "ggml")
	testkit.Commit(t, source)
	tree, _ := kiln("build-stable-diffusion", "--repo", source, "--ref", "main").build(t)
	licences := *(*readSBOM(t, tree)["stable-diffusion.cpp"].Components)[0].Licenses
	require.Len(t, licences, 1)
	assert.Equal(t, "a fork's terms", licences[0].License.Text.Content)
}
