package audit

import (
	"strings"

	"dagger/kiln/internal/output/manifest"
)

// loss is what a copy of an output lacks after it went through a format that keeps only names and contents.
type loss struct {
	// links has the paths of the symbolic links that are lost.
	links map[string]bool
	modes bool
}

func lossOf(recorded, found []manifest.File) loss {
	now := map[string]manifest.File{}
	hasLinks := false
	for _, file := range found {
		now[file.Path] = file
		hasLinks = hasLinks || file.Link != ""
	}
	lost := loss{links: map[string]bool{}}
	for _, want := range recorded {
		file, exists := now[want.Path]
		switch {
		case want.Link == "":
			lost.modes = lost.modes || file.SHA256 == want.SHA256 && file.Executable != want.Executable
		// A tool stores a link as a copy or as its target's name, or else leaves every link out.
		case exists && file.Link == "", !exists && !hasLinks:
			lost.links[want.Path] = true
		}
	}
	return lost
}

// remedy is empty if nothing was lost.
func (l loss) remedy() string {
	var what []string
	if len(l.links) > 0 {
		what = append(what, "symbolic links")
	}
	if l.modes {
		what = append(what, "file modes")
	}
	if what == nil {
		return ""
	}
	return "this copy has lost its " + strings.Join(what, " and ") + ", as happens in a zip or a CI artifact: " +
		"pack the original with tar, as in `tar -czf out.tar.gz out`"
}
