package patch

import (
	"crypto/sha1" //nolint:gosec // git names a file's content by this hash
	"errors"
	"fmt"
	"slices"
	"strings"
)

func blobHash(content string) string {
	return fmt.Sprintf("%x",
		sha1.Sum(fmt.Appendf(nil, "blob %d\x00%s", len(content), content))) //nolint:gosec // as above
}

// text is a file that hunks are applied to.
type text struct {
	lines []string
	// isOriginal says that this is exactly the file that the patch was made from, so that line numbers are enough.
	isOriginal bool
}

// placed is a hunk with its place in a file.
type placed struct {
	hunk
	start, end int
	// isExact says that the hunk and the file have the same line ends.
	isExact bool
}

// edit returns the content with the hunks applied. hash is the start of the original's blobHash, or empty.
func edit(content, hash string, hunks []hunk) (string, error) {
	t := text{slices.Collect(strings.Lines(content)), hash != "" && strings.HasPrefix(blobHash(content), hash)}
	var all []placed
	offset := 0
	for i, h := range hunks {
		p, err := t.place(h, offset)
		if err == nil && t.repeats(p) {
			err = errors.New("would add its lines a second time")
		}
		if err != nil {
			return "", fmt.Errorf("hunk %d (%s) %w", i+1, h.title, err)
		}
		all, offset = append(all, p), p.start-h.oldStart
	}
	slices.SortStableFunc(all, func(a, b placed) int { return a.start - b.start })
	var edited strings.Builder
	done := 0
	for _, p := range all {
		if p.start < done {
			return "", fmt.Errorf("the hunk %s overlaps another", p.title)
		}
		edited.WriteString(strings.Join(t.lines[done:p.start], ""))
		t.write(&edited, p)
		done = p.end
	}
	return edited.String() + strings.Join(t.lines[done:], ""), nil
}

var errMismatch = errors.New("does not match")

// place finds the one place where a hunk can go. offset is how far the previous hunk has moved.
func (t text) place(h hunk, offset int) (placed, error) {
	before := h.before()
	first, last := 0, len(t.lines)-len(before)
	switch {
	case t.isOriginal:
		first, last = h.oldStart, min(last, h.oldStart)
	case h.context() == 0 && (h.oldStart > 0 || last > 0):
		return placed{}, errors.New("has no lines of context, so it fits only the file that it was made from")
	default:
		// A hunk lacks context only at the start or the end of its file.
		if h.lines[len(h.lines)-1][0] != ' ' {
			first = max(last, 0)
		}
		if h.lines[0][0] != ' ' && h.oldStart == 0 {
			last = min(last, 0)
		}
	}
	fits := func(start int) bool {
		return first <= start && start <= last && slices.EqualFunc(before, t.lines[start:][:len(before)], isSameLine)
	}
	at := func(start int) (placed, error) {
		end := start + len(before)
		return placed{h, start, end, slices.Equal(before, t.lines[start:end])}, nil
	}
	if fits(h.oldStart + offset) {
		return at(h.oldStart + offset)
	}
	var starts []int
	for start := first; start <= last && len(starts) < 2; start++ {
		if fits(start) {
			starts = append(starts, start)
		}
	}
	switch len(starts) {
	case 0:
		return placed{}, errMismatch
	case 1:
		return at(starts[0])
	}
	return placed{}, fmt.Errorf("has moved, and matches both line %d and line %d", starts[0]+1, starts[1]+1)
}

// repeats reports whether a hunk only adds lines, and its result is already there. Such a hunk can still match, if its
// context is short.
func (t text) repeats(p placed) bool {
	if t.isOriginal || p.context() == 0 || p.context() != p.end-p.start {
		return false
	}
	after := p.reversed().before()
	for start := max(0, p.end-len(after)); start <= min(p.start, len(t.lines)-len(after)); start++ {
		if slices.EqualFunc(after, t.lines[start:][:len(after)], isSameLine) {
			return true
		}
	}
	return false
}

// withEnding replaces a line's ending, if it has one.
func withEnding(line, ending string) string {
	if bare, hasEnding := strings.CutSuffix(line, "\n"); hasEnding {
		return strings.TrimSuffix(bare, "\r") + ending
	}
	return line
}

// isSameLine ignores the conversion that git makes in a checkout for Windows.
func isSameLine(a, b string) bool {
	return a == b || max(len(a)-len(b), len(b)-len(a)) == 1 && withEnding(a, "\n") == withEnding(b, "\n")
}

// write gives new lines the file's line ends, if the patch has others.
func (t text) write(out *strings.Builder, p placed) {
	ending := "\n"
	if !p.isExact && strings.HasSuffix(t.lines[p.start], "\r\n") {
		ending = "\r\n"
	}
	next := p.start
	for _, line := range p.lines {
		switch {
		case line[0] == ' ':
			out.WriteString(t.lines[next])
			next++
		case line[0] == '-':
			next++
		case p.isExact:
			out.WriteString(line[1:])
		default:
			out.WriteString(withEnding(line[1:], ending))
		}
	}
}
