package patch

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"
)

// hunk replaces some lines of a file.
type hunk struct {
	// title is the line with the numbers.
	title string
	// oldStart and newStart count the lines before the hunk.
	oldStart, newStart int
	// lines start with a space, + or -. Each has its newline, unless the file ends without one.
	lines []string
}

var hunkHeader = regexp.MustCompile(`^@@ -(\d{1,9})(?:,(\d{1,9}))? \+(\d{1,9})(?:,(\d{1,9}))? @@`)

const recountRemedy = "correct the counts in the hunk's @@ line, or save the patch again with `git diff`"

// hunks reads a file's hunks, of which there must be at least one.
func (p *parser) hunks(c *change) error {
	for hunkHeader.MatchString(p.peek()) {
		h, err := p.hunk()
		if err != nil {
			return err
		}
		c.hunks = append(c.hunks, h)
	}
	if c.hunks == nil {
		return p.errorf("is followed by no hunk, so the patch is cut off or damaged: save it again")
	}
	return nil
}

func (p *parser) hunk() (hunk, error) {
	match := hunkHeader.FindStringSubmatch(p.take())
	lineRange := func(start, count string) (before, length int) {
		before, _ = strconv.Atoi(start) // the pattern allows only digits
		length, _ = strconv.Atoi(cmp.Or(count, "1"))
		return max(before-min(length, 1), 0), length
	}
	h := hunk{title: match[0]}
	var oldLeft, newLeft int
	h.oldStart, oldLeft = lineRange(match[1], match[2])
	h.newStart, newLeft = lineRange(match[3], match[4])
	for oldLeft > 0 || newLeft > 0 {
		// Editors remove the space from an empty line of context, and then such lines from the end of the patch.
		const usualContext = 3
		isCutOff := p.rest == "" && (oldLeft != newLeft || oldLeft > usualContext)
		line := cmp.Or(p.take(), " ")
		if line == "\r" {
			line = " \r"
		}
		if line[0] != '+' {
			oldLeft--
		}
		if line[0] != '-' {
			newLeft--
		}
		if isCutOff || !strings.ContainsAny(line[:1], " +-") || oldLeft < 0 || newLeft < 0 {
			return h, p.errorf("does not fit the counts of its hunk, %s: %s", h.title, recountRemedy)
		}
		if strings.HasPrefix(p.rest, `\`) {
			p.take() // "No newline at end of file"
		} else {
			line += "\n"
		}
		h.lines = append(h.lines, line)
	}
	if h.context() == len(h.lines) {
		return h, p.errorf("ends a hunk that adds and removes nothing: save the patch again with plain `git diff`")
	}
	return h, nil
}

// context counts the lines that stay.
func (h hunk) context() (count int) {
	for _, line := range h.lines {
		if line[0] == ' ' {
			count++
		}
	}
	return count
}

// before returns the lines that the file must have.
func (h hunk) before() []string {
	var lines []string
	for _, line := range h.lines {
		if line[0] != '+' {
			lines = append(lines, line[1:])
		}
	}
	return lines
}

func (h hunk) isOnEmptyFile() bool { return h.oldStart == 0 && h.before() == nil }

func (h hunk) reversed() hunk {
	opposite := map[byte]string{'+': "-", '-': "+", ' ': " "}
	r := hunk{title: h.title, oldStart: h.newStart, newStart: h.oldStart}
	for _, line := range h.lines {
		r.lines = append(r.lines, opposite[line[0]]+line[1:])
	}
	return r
}
