package patch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"dagger/kiln/internal/sys/files"
)

// file is the state of a file or a symbolic link.
type file struct {
	content string
	mode    fs.FileMode
}

// result is a change that fits the source, and is still to be written.
type result struct {
	from, to string
	file
	// keepsOriginal says that from is only read.
	keepsOriginal bool
}

// Apply changes the source in dir, and lists the files that it changed. After an error, dir is of no further use.
func (p Patch) Apply(ctx context.Context, dir string) ([]string, error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	a := applier{root: root}
	for _, changes := range p.commits {
		if err := a.apply(ctx, changes); err != nil {
			return nil, fmt.Errorf("the patch %s does not apply%w", p.Name, err)
		}
	}
	if a.changed == nil {
		return nil, fmt.Errorf("the patch %s does not apply%w", p.Name, errPresent)
	}
	return a.changed, nil
}

var errPresent = errors.New(", because upstream or an earlier patch already has it: remove the patch")

type applier struct {
	root    *os.Root
	changed []string
}

// apply reads all that a commit needs before it writes, because git describes a copy or a rename by the earlier state.
func (a *applier) apply(ctx context.Context, changes commit) error {
	source := a.root.FS()
	prefix, err := changes.findPrefix(source)
	if err != nil {
		return fmt.Errorf(": %w", err)
	}
	var results []result
	var findings []string
	present, isWritten := 0, map[string]bool{}
	for _, c := range changes {
		from, to := c.paths(source, prefix)
		if isWritten[from] && !c.renames && !c.copies {
			// Two diffs were joined.
			if err := a.write(results); err != nil {
				return err
			}
			results, isWritten = nil, map[string]bool{}
		}
		r, err := a.prepare(ctx, c, from, to)
		if err != nil {
			finding := fmt.Sprintf("%s: %v", cmp.Or(from, to, c.new), err)
			if a.hasAlready(c, from, to) {
				finding += ", because upstream already has the changes to this file"
				present++
			}
			findings = append(findings, finding)
			continue
		}
		results, isWritten[to] = append(results, r), to != ""
	}
	const most = 20
	switch {
	case present == len(changes):
		return errPresent
	case findings != nil:
		return fmt.Errorf("\n%s\nrebase the patch on this version of the source, or build the version that it is for",
			strings.Join(findings[:min(len(findings), most)], "\n"))
	}
	return cmp.Or(ctx.Err(), a.write(results))
}

func (a *applier) prepare(ctx context.Context, c *change, from, to string) (result, error) {
	r := result{from: from, to: to, file: file{mode: 0o644}, keepsOriginal: c.copies}
	if !c.creates && !filepath.IsLocal(from) || !c.deletes && !filepath.IsLocal(to) {
		return r, errors.New("this path is outside the source")
	}
	var err error
	if c.creates && a.hasAlready(c, from, to) {
		return r, errors.New("it exists")
	}
	if !c.creates {
		if r.file, err = a.read(from); err != nil {
			return r, a.explainMissing(from, err)
		}
	}
	original := r.file
	if isLink := r.mode == fs.ModeSymlink; !c.creates && isLink != (c.oldMode == linkMode) && c.hunks != nil {
		return r, errors.New("it is a symbolic link in only one of the source and the patch")
	}
	switch {
	case c.deletes && c.hunks == nil:
		// git can leave out the content.
		if !strings.HasPrefix(blobHash(r.content), c.oldHash) {
			return r, errors.New("it differs from the file that the patch deletes")
		}
		return r, nil
	case c.binary != "":
		r.content, err = c.editBinary(ctx, r.content)
	default:
		r.content, err = edit(r.content, c.oldHash, c.hunks)
	}
	if mode, isGiven := modes[c.newMode]; isGiven {
		r.mode = mode
	}
	if err == nil && c.deletes && r.content != "" {
		return r, errors.New("it has more lines than the patch deletes")
	}
	if from == to && r.file == original {
		return result{}, err
	}
	return r, err
}

var modes = map[string]fs.FileMode{"100644": 0o644, executableMode: 0o755, linkMode: fs.ModeSymlink}

func (a *applier) read(name string) (file, error) {
	info, err := a.root.Lstat(name)
	if err != nil {
		return file{}, err
	}
	if info.Mode().Type() == fs.ModeSymlink {
		link, err := a.root.Readlink(name)
		return file{link, fs.ModeSymlink}, err
	}
	content, err := a.root.ReadFile(name)
	return file{string(content), files.Mode(info.Mode())}, err
}

// explainMissing recognizes a patch that was saved inside a submodule or another directory.
func (a *applier) explainMissing(name string, err error) error {
	if !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	entries, _ := fs.ReadDir(a.root.FS(), ".") // the hint is optional
	for _, entry := range entries {
		if dir := entry.Name(); exists(a.root.FS(), path.Join(dir, name)) {
			return fmt.Errorf("the source has this file only in %s/. If the patch was saved there, save it with "+
				"`git diff --src-prefix=a/%[1]s/ --dst-prefix=b/%[1]s/`", dir)
		}
	}
	return errors.New("the source has no such file")
}

// hasAlready reports whether the source looks as if the change had been made.
func (a *applier) hasAlready(c *change, from, to string) bool {
	if c.deletes {
		return !exists(a.root.FS(), from)
	}
	now, err := a.read(to)
	if err != nil || c.binary != "" || c.creates && (now.mode == fs.ModeSymlink) != (c.newMode == linkMode) {
		return false
	}
	var opposite []hunk
	for _, h := range c.hunks {
		opposite = append(opposite, h.reversed())
	}
	before, err := edit(now.content, "", opposite)
	return err == nil && (!c.creates || before == "")
}

// write removes first, because a file can take the place of a directory, or the reverse.
func (a *applier) write(results []result) error {
	for _, r := range results {
		if r.from == "" || r.keepsOriginal {
			continue
		}
		if err := a.root.Remove(r.from); err != nil {
			return fmt.Errorf(": %w", err)
		}
		if r.from != r.to {
			a.changed = append(a.changed, r.from)
			a.removeEmptyParents(r.from)
		}
	}
	for _, r := range results {
		if r.to == "" {
			continue
		}
		if exists(a.root.FS(), r.to) {
			return fmt.Errorf(", because the source already has another %s: rebase the patch", r.to)
		}
		if err := a.create(r.to, r.file); err != nil {
			return fmt.Errorf(": %w", err)
		}
		a.changed = append(a.changed, r.to)
	}
	return nil
}

func (a *applier) removeEmptyParents(name string) {
	for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
		if info, err := a.root.Lstat(dir); err != nil || !info.IsDir() || a.root.Remove(dir) != nil {
			return
		}
	}
}

func (a *applier) create(name string, f file) error {
	if err := a.root.MkdirAll(path.Dir(name), 0o755); err != nil {
		return err
	}
	if f.mode == fs.ModeSymlink {
		return a.root.Symlink(f.content, name)
	}
	if err := a.root.WriteFile(name, []byte(f.content), f.mode); err != nil {
		return err
	}
	return a.root.Chmod(name, f.mode)
}
