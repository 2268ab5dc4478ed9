package e2e

import (
	"archive/zip"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"dagger/kiln/internal/e2e/testkit"
)

// The golden files of outputs keep the hash of every binary, because a locked toolchain gives the same bytes on any
// machine. The builds use the same flags as other tests, and so share their compiled objects.

func TestHeavyGoldenTrees(t *testing.T) {
	if testing.Short() {
		t.Skip("needs a toolchain")
	}
	t.Parallel()
	llama := func(flags ...string) []string {
		return append([]string{"build-llama", "--source", smallLlama(t)}, flags...)
	}
	oldMacOS := []string{"--platform", "darwin/arm64", "--macos-version", "12"}
	const programs = "--programs=llama-cli,llama-server,llama-diffusion-cli,whisper-cli,sd-cli"
	for name, args := range map[string][]string{
		"ggml":         {"build-ggml", "--source", smallGGML()},
		"llama-static": llama("--server", "--openssl"),
		"llama-shared": llama("--shared"),
		"llama-cuda":   llama("--cuda", "--gpu-archs", "80"),
		"llama-arm64":  llama("--platform", "linux/arm64", "--programs", "llama-cli"),
		"llama-macos":  append(llama("--shared", "--programs", "llama-cli"), oldMacOS...),
		"stack-static": stackFlags(t, smallGGML(), "883"),
		"stack-shared": append(stackFlags(t, smallGGML(), "650"), "--shared", programs),
		"stack-macos":  append(stackFlags(t, smallGGML(), "883"), "--platform", "darwin/arm64"),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			checkGoldenBuild(t, name, args...)
		})
	}
}

func TestHeavyGoldenWheelAndLibtorch(t *testing.T) {
	if testing.Short() {
		t.Skip("needs a toolchain")
	}
	t.Parallel()
	source := pytorchSource(t, "scikit-build")
	out := checkGoldenBuild(t, "pytorch", "build-pytorch", "--source", source, "--version", "2.9.0")
	wheels := glob(t, out, "*.whl")
	require.Len(t, wheels, 1)
	checkGoldenBuild(t, "libtorch", "build-libtorch", "--wheel", wheels[0])
}

// checkGoldenBuild runs a build, compares a description of the output with a golden file, and returns the output.
func checkGoldenBuild(t *testing.T, name string, args ...string) string {
	t.Helper()
	out, _ := kiln(args...).build(t)
	var text strings.Builder
	section := func(title, body string) { fmt.Fprintf(&text, "== %s\n%s\n", title, body) }

	section("files", listOutput(t, out))
	for _, file := range testkit.List(t, out) {
		switch {
		case file == "share/kiln/manifest.json":
			section(file, shortenManifest(testkit.Read(t, out, file)))
		case file == "share/kiln/sbom.cdx.json":
			section(file, shortenSBOM(testkit.Read(t, out, file)))
		case path.Ext(file) == ".pc", path.Ext(file) == ".cmake":
			section(file, testkit.Read(t, out, file))
		case path.Ext(file) == ".whl", path.Ext(file) == ".zip":
			section(file, listZip(t, filepath.Join(out, file)))
		}
	}
	section("verify --json", joinFlatObjects(kiln("verify", out, "--json").run(t)))
	description := hideKilnVersion(t, strings.TrimSuffix(text.String(), "\n"))
	checkGolden(t, "outputs/"+name+".txt", description)
	return out
}

var (
	sbomSerialNumber = regexp.MustCompile(`urn:uuid:[0-9a-f-]{36}`)
	sbomHashAndSize  = regexp.MustCompile(`(sbom\.cdx\.json", "sha256": )"\w+", "size": \d+`)
	shareSize        = regexp.MustCompile(`"share": \d+`)
)

// hideKilnVersion replaces kiln's version, and the values that depend on the version, with placeholders.
func hideKilnVersion(t *testing.T, text string) string {
	t.Helper()
	version := strings.TrimSpace(kiln("version").run(t))
	for _, field := range []string{`"kiln": `, `"name": "kiln", "version": `} {
		text = strings.ReplaceAll(text, field+`"`+version+`"`, field+`"$VERSION"`)
	}
	text = sbomSerialNumber.ReplaceAllLiteralString(text, "urn:uuid:$SERIAL")
	text = shareSize.ReplaceAllLiteralString(text, `"share": $SIZE`)
	return sbomHashAndSize.ReplaceAllString(text, `$1"$$SHA256", "size": $$SIZE`)
}

// listOutput gives the mode and path of each file, and the target of each link.
func listOutput(t *testing.T, out string) string {
	t.Helper()
	var text strings.Builder
	for _, name := range testkit.List(t, out) {
		info, err := os.Lstat(filepath.Join(out, name))
		require.NoError(t, err)
		fmt.Fprintf(&text, "%s %s", info.Mode(), name)
		if info.Mode().Type() == fs.ModeSymlink {
			target, err := os.Readlink(filepath.Join(out, name))
			require.NoError(t, err)
			text.WriteString(" -> " + target)
		}
		text.WriteString("\n")
	}
	return text.String()
}

// listZip gives the mode, hash and path of each entry, in the archive's order.
func listZip(t *testing.T, archive string) string {
	t.Helper()
	reader, err := zip.OpenReader(archive)
	require.NoError(t, err)
	defer reader.Close()
	var text strings.Builder
	for _, entry := range reader.File {
		var content []byte
		if !entry.Mode().IsDir() {
			content, err = fs.ReadFile(reader, entry.Name)
			require.NoError(t, err)
		}
		fmt.Fprintf(&text, "%s %.6x %s\n", entry.Mode(), sha256.Sum256(content), entry.Name)
	}
	return text.String()
}

// These patterns edit JSON as text, so that a golden file also records the order of the fields.
var (
	flatObject       = regexp.MustCompile(`\{\n(?: *"[^\n]*[^{\[\n]\n)+ *\}`)
	lineBreak        = regexp.MustCompile(`\n *`)
	lockPackages     = regexp.MustCompile(`(?s)"packages": \[\n.*?\n *\]`)
	topLevelElements = regexp.MustCompile(`(?ms)^    \{\n.*?^    \},?\n`)
)

// joinFlatObjects puts a JSON object on one line if the object contains no other object or array.
func joinFlatObjects(text string) string {
	return flatObject.ReplaceAllStringFunc(text, func(object string) string {
		return lineBreak.ReplaceAllString(object, " ")
	})
}

// shortenManifest replaces the packages of each lock with a digest.
func shortenManifest(text string) string {
	text = lockPackages.ReplaceAllStringFunc(text, func(packages string) string {
		return `"packages": ` + digestOf(strings.Count(packages, `"name":`), "packages", packages)
	})
	return joinFlatObjects(text)
}

// shortenSBOM keeps the first toolchain package that only built the output, and replaces the others with a digest.
func shortenSBOM(text string) string {
	excluded := slices.DeleteFunc(topLevelElements.FindAllString(text, -1), func(component string) bool {
		return !strings.Contains(component, `"scope": "excluded"`)
	})
	if len(excluded) > 1 {
		others := excluded[1:]
		digest := "    " + digestOf(len(others), "more excluded components", strings.Join(others, "")) + "\n"
		text = strings.Replace(text, excluded[0], excluded[0]+digest, 1)
		for _, component := range others {
			text = strings.Replace(text, component, "", 1)
		}
	}
	return joinFlatObjects(text)
}
