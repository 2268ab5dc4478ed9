package patch

import (
	"context"
	"fmt"
	"os"
	"regexp"
	"strings"

	"dagger/kiln/internal/sys/proc"
)

// git runs `git apply` in dir. It uses none of the user's settings, and no repository that happens to contain dir.
func (p Patch) git(dir string, args ...string) proc.Command {
	return proc.Command{
		Args:  append([]string{"git", "apply", "--whitespace=nowarn"}, args...),
		Env:   []string{"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1", "GIT_DIR=" + os.DevNull, "LC_ALL=C"},
		Dir:   dir,
		Stdin: p.Text,
	}
}

// Files lists the files that the patch changes in the source in dir.
func (p Patch) Files(ctx context.Context, dir string) ([]string, error) {
	listing, err := p.git(dir, "--numstat", "-z").Output(ctx)
	if err != nil {
		return nil, fmt.Errorf("the patch %s is damaged: save it again with `git diff` or `git format-patch`\n%w",
			p.Name, err)
	}
	var names []string
	for entry := range strings.SplitSeq(strings.TrimSuffix(listing, "\x00"), "\x00") {
		fields := strings.SplitN(entry, "\t", 3)
		names = append(names, fields[len(fields)-1])
	}
	return names, nil
}

var failedHunk = regexp.MustCompile(`(?m)^error: patch failed: (.*):(\d+)$`)

// Apply changes the source in dir. If any hunk fails, Apply changes nothing.
func (p Patch) Apply(ctx context.Context, dir string) error {
	_, err := p.git(dir).Output(ctx)
	if err == nil || ctx.Err() != nil {
		return err
	}
	if p.git(dir, "--reverse", "--check").Succeeds(ctx) {
		return fmt.Errorf("the patch %s does not apply, because upstream or an earlier patch already has it: "+
			"remove the patch", p.Name)
	}
	const remedy = "rebase the patch on this version of the source, or build the version that the patch is for"
	var findings []string
	for _, match := range failedHunk.FindAllStringSubmatch(err.Error(), -1) {
		file, line := match[1], match[2]
		finding := fmt.Sprintf("%s: %s does not match", file, p.hunk(file, line))
		if p.git(dir, "--reverse", "--check", "--include="+file).Succeeds(ctx) {
			finding += ", because upstream already has the changes to this file"
		}
		findings = append(findings, finding)
	}
	if findings == nil {
		// A file is missing, or is there already.
		_, stderr, _ := strings.Cut(err.Error(), "\n")
		findings = []string{strings.ReplaceAll(stderr, "error: ", "")}
	}
	return fmt.Errorf("the patch %s does not apply\n%s\n%s", p.Name, strings.Join(findings, "\n"), remedy)
}

// hunk names the hunk that starts at a line of the unpatched file.
func (p Patch) hunk(file, start string) string {
	isInFile, number := false, 0
	for line := range strings.Lines(p.Text) {
		switch {
		case strings.HasPrefix(line, "--- a/"):
			name, _, _ := strings.Cut(strings.TrimSpace(strings.TrimPrefix(line, "--- a/")), "\t")
			isInFile = name == file
			number = 0
		case isInFile && strings.HasPrefix(line, "@@ -"):
			number++
			if strings.HasPrefix(line, "@@ -"+start+",") || strings.HasPrefix(line, "@@ -"+start+" ") {
				return fmt.Sprintf("hunk %d (%s)", number, strings.TrimSpace(line))
			}
		}
	}
	return "the hunk at line " + start
}
