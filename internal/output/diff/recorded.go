package diff

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"strings"

	"dagger/kiln/internal/output/manifest"
)

// This file has the sections that come from the manifest alone.

func sources(_ context.Context, o output) (facts, error) {
	found := facts{}
	for _, source := range o.Sources {
		found.addSource(source.Name, source)
	}
	return found, nil
}

func (f facts) addSource(name string, source manifest.Source) {
	f.add(name+" repository", source.Repo)
	f.add(name+" ref", source.Ref)
	f.add(name+" commit", source.Commit)
	f.add(name+" tags", strings.Join(source.Tags, ", "))
	f.add(name+" directory", fmt.Sprintf("%.12s", source.SHA256))
	f.add(name+" web UI", fmt.Sprintf("%.12s", source.WebUI))
	for _, patch := range source.Patches {
		f.add(name+" patch "+patch.Name, fmt.Sprintf("%.12s", patch.SHA256))
	}
	for _, submodule := range source.Submodules {
		f.addSource(name+"/"+submodule.Name, submodule)
	}
}

// add ignores an empty value.
func (f facts) add(name, value string) {
	if value != "" {
		f[name] = value
	}
}

// options has every value of the request, by its name in the manifest.
func options(_ context.Context, o output) (facts, error) {
	text, err := json.Marshal(o.Request)
	if err != nil {
		return nil, err
	}
	var request map[string]any
	if err := json.Unmarshal(text, &request); err != nil {
		return nil, err
	}
	found := facts{}
	found.addJSON(request)
	for flag, hash := range o.Inputs {
		found[flag+" hash"] = fmt.Sprintf("%.12s", hash)
	}
	return found, nil
}

func (f facts) addJSON(object map[string]any) {
	for name, value := range object {
		if nested, isObject := value.(map[string]any); isObject {
			f.addJSON(nested)
		} else {
			f[name] = fmt.Sprint(value)
		}
	}
}

func toolchain(_ context.Context, o output) (facts, error) {
	found := facts{"name": o.Toolchain.Name}
	found.add("kiln", o.Kiln)
	maps.Copy(found, o.Toolchain.Tools)
	for _, lock := range o.Toolchain.Locks() {
		found["lock "+lock.Name] = lock.ID()
	}
	return found, nil
}

func minimumVersions(_ context.Context, o output) (facts, error) {
	found := facts{}
	if stated := o.Minimum; stated != nil {
		found.add("glibc", stated.Glibc)
		found.add("GLIBCXX", stated.GLIBCXX)
		found.add("macOS", stated.MacOS)
		found.add("musl", stated.Musl)
		found.add("Windows", stated.Windows)
	}
	if driver := o.NVIDIADriver; driver != nil {
		found.add("NVIDIA driver", driver.Minimum)
		found.add("NVIDIA driver for PTX", driver.PTX)
		for arch, needed := range driver.GPUs {
			if needed != driver.Minimum {
				found.add("NVIDIA driver for sm_"+arch, needed)
			}
		}
	}
	return found, nil
}

func headers(_ context.Context, o output) (facts, error) {
	found := facts{}
	for _, file := range o.Files {
		if strings.HasPrefix(file.Path, "include/") {
			found[file.Path] = file.SHA256 + file.Link
		}
	}
	return found, nil
}
