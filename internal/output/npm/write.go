package npm

import (
	"bytes"
	_ "embed"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"dagger/kiln/internal/sys/archive"
	"dagger/kiln/internal/sys/files"
	"dagger/kiln/internal/target/platform"
)

// Loader is the file of the parent package that the project's own code requires.
const Loader = "kiln-addon.cjs"

// Extension ends a package's file name.
const Extension = ".tgz"

//go:embed addon.js
var loader []byte

// WritePlatform writes into out the package for one platform, whose files are in dir. addon is one of them.
func (p Project) WritePlatform(out, dir, addon string, target *platform.Platform) error {
	name := p.Name + "-" + PlatformName(target)
	fields := map[string]any{
		"name": name, "version": p.Version, "main": addon,
		"description": "The addon of " + p.Name + " for " + target.Name,
		"os":          []string{target.OS.NodeName}, "cpu": target.NodeCPUs,
	}
	if target.OS.ABI == platform.ABIGlibc || target.OS.ABI == platform.ABIMusl {
		fields["libc"] = []string{target.OS.ABI}
	}
	// npm's provenance needs the repository, and a scoped package needs its access.
	for _, key := range []string{"license", "repository", "homepage", "publishConfig", "private"} {
		if value, isSet := p.fields[key]; isSet {
			fields[key] = value
		}
	}
	names, err := files.List(os.DirFS(dir))
	if err != nil {
		return err
	}
	return p.write(out, name, dir, names, fields, nil)
}

// WriteParent writes into out the package that users install. names lists the project's own files in dir.
func (p Project) WriteParent(out, dir string, names, platforms []string) error {
	fields := map[string]any{}
	for key, value := range p.fields {
		fields[key] = value
	}
	optional, scripts := map[string]string{}, map[string]string{}
	for key, values := range map[string]*map[string]string{"optionalDependencies": &optional, "scripts": &scripts} {
		if raw := p.fields[key]; raw != nil && (json.Unmarshal(raw, values) != nil || *values == nil) {
			return fmt.Errorf("%s: its %s must be an object of strings", ProjectFile, key)
		}
	}
	for _, name := range platforms {
		optional[p.Name+"-"+name] = p.Version
	}
	// Either would compile the addon on the user's machine.
	delete(scripts, "install")
	maps.Copy(fields, map[string]any{
		"name": p.Name, "version": p.Version, "optionalDependencies": optional, "scripts": scripts, "gypfile": false,
	})
	if p.fields["main"] == nil && p.fields["exports"] == nil && !slices.Contains(names, "index.js") {
		fields["main"] = Loader
	}
	return p.write(out, p.Name, dir, names, fields, map[string][]byte{Loader: loader})
}

func (p Project) write(out, name, dir string, names []string, fields map[string]any, added map[string][]byte) error {
	var description bytes.Buffer
	encoder := json.NewEncoder(&description)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(fields); err != nil {
		return err
	}
	contents := map[string][]byte{ProjectFile: description.Bytes()}
	maps.Copy(contents, added)
	var entries []archive.Entry
	for _, file := range slices.Compact(slices.Sorted(slices.Values(slices.AppendSeq(names, maps.Keys(contents))))) {
		entry := archive.Entry{Name: path.Join("package", file), Content: contents[file], ModTime: archive.FixedTime}
		if entry.Content == nil {
			entry.From = file
		}
		entries = append(entries, entry)
	}
	file := strings.NewReplacer("@", "", "/", "-").Replace(name) + "-" + p.Version + Extension
	if err := os.MkdirAll(out, 0o755); err != nil {
		return err
	}
	return archive.WriteTarGzip(filepath.Join(out, file), os.DirFS(dir), entries)
}
