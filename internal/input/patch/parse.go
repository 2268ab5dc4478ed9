package patch

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"
)

// commit has changes that all start from the same state of the source.
type commit []*change

// change is what a patch does to one file.
type change struct {
	// old and new are the paths as the patch spells them, or empty for /dev/null.
	old, new string
	// prefix counts the directories at the start of those paths that are known not to be the source's, or is unknown.
	prefix                    int
	isGit                     bool
	creates, deletes          bool
	renames, copies           bool
	oldHash, oldMode, newMode string
	hunks                     []hunk
	// binary has git's description of a change to a binary file, from its line "index" on.
	binary string
}

const (
	unknown                                 = -1
	executableMode, linkMode, submoduleMode = "100755", "120000", "160000"
)

// parser accounts for each line: it is part of a change, or prose, or an error.
type parser struct {
	rest string
	// line is the number of the last line that was taken.
	line    int
	commits []commit
	// startsCommit says that prose has come since the last change, and inMessage that the prose is a commit's message.
	startsCommit, inMessage bool
	// submodule is set from git's announcement of a submodule's changes until the first of them.
	submodule string
}

func (p *parser) peek() string {
	line, _, _ := strings.Cut(p.rest, "\n")
	return line
}

func (p *parser) take() (line string) {
	line, p.rest, _ = strings.Cut(p.rest, "\n")
	p.line++
	return line
}

func (p *parser) errorf(format string, args ...any) error {
	return fmt.Errorf("line %d %s", p.line, fmt.Sprintf(format, args...))
}

func (p *parser) atFileNames() bool {
	first, rest, _ := strings.Cut(p.rest, "\n")
	return strings.HasPrefix(first, "--- ") && strings.HasPrefix(rest, "+++ ")
}

func parse(text string) ([]commit, error) {
	p := &parser{rest: text, startsCommit: true}
	for p.rest != "" {
		var err error
		switch {
		case strings.HasPrefix(p.rest, "diff --git "):
			err = p.add(p.gitChange())
		case p.atFileNames():
			err = p.add(p.plainChange())
		default:
			err = p.checkProse(p.take())
		}
		if err != nil {
			return nil, err
		}
	}
	return p.commits, p.checkSubmodule("")
}

func (p *parser) add(c *change, err error) error {
	if err != nil {
		return err
	}
	if p.startsCommit {
		p.commits = append(p.commits, nil)
	}
	p.startsCommit, p.inMessage = false, false
	last := &p.commits[len(p.commits)-1]
	*last = append(*last, c)
	return p.checkSubmodule(cmp.Or(c.new, c.old))
}

const submoduleRemedy = "save the patch with `git diff --submodule=diff`, after `git add -N` of any new files"

// checkSubmodule requires that an announcement is followed by a change to a path inside that submodule.
func (p *parser) checkSubmodule(next string) error {
	announced := p.submodule
	p.submodule = ""
	if announced == "" || strings.Contains("/"+next, "/"+announced+"/") {
		return nil
	}
	return fmt.Errorf("it says that the submodule %.200s has changed, but not how: %s", announced, submoduleRemedy)
}

var (
	messageStart = regexp.MustCompile(`^((From|commit) [0-9a-f]{40}|(From|Subject|Description): )`)
	mergeHeader  = regexp.MustCompile(`^diff --(cc|combined) `)
	betweenFiles = regexp.MustCompile(`^(diff |Index: |={20}|Common subdirectories: |\s|$)`)
	announcement = regexp.MustCompile(`^Submodule (.+?) (contains (modified|untracked) content|[0-9a-f]+\.\.)`)
	// These lines stand for changes that the patch does not have.
	omissions = []struct {
		line   *regexp.Regexp
		remedy string
	}{
		{regexp.MustCompile(`^Only in .+: `), "save the patch with `diff -ruN`, or delete the line"},
		{
			regexp.MustCompile(`^((Binary files|Files|Symbolic links) .+ and .+ differ$|File .+ is a .+ while file )`),
			"save the patch with `git diff --binary`, or delete the line",
		},
		{regexp.MustCompile(`^Submodule .+ contains untracked content`), submoduleRemedy},
		{regexp.MustCompile(`^(\*{15}|\d+(,\d+)?[acd]\d+(,\d+)?$)`), "save the patch with `diff -ruN`"},
	}
)

func (p *parser) checkProse(line string) error {
	const signature = "--"
	switch {
	case mergeHeader.MatchString(line):
		return p.errorf("starts the diff of a merge, which cannot be applied: save `git diff` of two commits")
	case hunkHeader.MatchString(line):
		return p.errorf("starts a hunk after a line that is not part of the diff: %s", recountRemedy)
	case messageStart.MatchString(line):
		p.startsCommit, p.inMessage = true, true
	case announcement.MatchString(line) && !strings.Contains(line, "untracked"):
		name := announcement.FindStringSubmatch(line)[1]
		if name != p.submodule {
			if err := p.checkSubmodule(name + "/"); err != nil {
				return err
			}
		}
		p.submodule = name
	case p.inMessage, betweenFiles.MatchString(line):
	case !p.startsCommit && strings.ContainsAny(line[:1], "+-") && strings.TrimSpace(line) != signature:
		return p.errorf("is past the end of its hunk, so it would be lost: %s", recountRemedy)
	default:
		for _, omission := range omissions {
			if omission.line.MatchString(line) {
				return p.errorf("stands for a change that cannot be applied (%.200q): %s", line, omission.remedy)
			}
		}
		p.startsCommit = true
	}
	return nil
}

// plainChange reads what diff writes for a file.
func (p *parser) plainChange() (*change, error) {
	c := &change{prefix: unknown}
	c.old, c.creates = fileName(p.take())
	c.new, c.deletes = fileName(p.take())
	if c.old == "" && c.new == "" {
		return nil, p.errorf("names no file: save the patch again")
	}
	if c.old != "" && c.new != "" {
		c.prefix = differingPrefix(c.old, c.new)
	}
	if err := p.hunks(c); err != nil {
		return nil, err
	}
	// Nix and others give real files the date by which diff marks a missing one.
	c.creates = c.creates && (c.old == "" || c.hunks[0].isOnEmptyFile())
	c.deletes = c.deletes && (c.new == "" || c.hunks[0].reversed().isOnEmptyFile())
	return c, nil
}

var extendedHeader = regexp.MustCompile(`^(old mode|new mode|(?:deleted|new) file mode|(?:rename|copy) (?:from|to)|` +
	`(?:dis)?similarity index|index) (.+)`)

// gitChange reads what git writes for a file.
func (p *parser) gitChange() (*change, error) {
	names := strings.TrimPrefix(p.take(), "diff --git ")
	fields := map[string]string{}
	for match := extendedHeader.FindStringSubmatch(p.peek()); match != nil; {
		fields[match[1]] = match[2]
		p.take()
		match = extendedHeader.FindStringSubmatch(p.peek())
	}
	hashes, sameMode, _ := strings.Cut(fields["index"], " ")
	c := &change{
		isGit:   true,
		creates: fields["new file mode"] != "", deletes: fields["deleted file mode"] != "",
		renames: fields["rename to"] != "", copies: fields["copy to"] != "",
		oldMode: cmp.Or(fields["old mode"], fields["deleted file mode"], sameMode),
		newMode: cmp.Or(fields["new mode"], fields["new file mode"]),
	}
	c.oldHash, _, _ = strings.Cut(hashes, "..")
	from := unquote(fields["rename from"] + fields["copy from"])
	if !c.setGitNames(names, from, unquote(fields["rename to"]+fields["copy to"])) {
		return nil, p.errorf("follows file names that do not agree: save the patch again")
	}
	if c.oldMode == submoduleMode || c.newMode == submoduleMode {
		return nil, p.errorf("has only a commit for the submodule %.200s, and not its changes: %s",
			stripped(c.new, c.prefix), submoduleRemedy)
	}
	switch next := p.peek(); {
	case p.atFileNames():
		_, lacksOld := fileName(p.take())
		_, lacksNew := fileName(p.take())
		c.creates, c.deletes = c.creates || lacksOld, c.deletes || lacksNew
		return c, p.hunks(c)
	case next == "GIT binary patch":
		c.binary = "index " + hashes + "\n" + p.binaryData()
	case strings.HasPrefix(next, "Binary files ") && c.deletes:
		p.take()
	case strings.HasPrefix(next, "Binary files "):
		p.take()
		return nil, p.errorf("lacks the content of the binary file %.200s: save the patch with `git diff --binary`",
			stripped(c.new, c.prefix))
	case hashes != "" && !c.deletes && !strings.HasPrefix(emptyBlob, hashes[strings.LastIndex(hashes, ".")+1:]),
		len(fields) == 0:
		return nil, p.errorf("is followed by no change, so the patch is cut off: save it again")
	}
	return c, nil
}

var emptyBlob = blobHash("")

var binaryLine = regexp.MustCompile(`^(GIT binary patch|(literal|delta) \d+|[A-Za-z](\S{5})+|)$`)

func (p *parser) binaryData() string {
	var data strings.Builder
	for p.rest != "" && binaryLine.MatchString(p.peek()) {
		data.WriteString(p.take() + "\n")
	}
	return data.String() + "\n"
}
