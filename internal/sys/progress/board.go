package progress

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"slices"
	"sync"

	"golang.org/x/term"
)

// Board keeps one line for each step at the bottom of a terminal. Text that is written to the board scrolls above
// those lines.
type Board struct {
	out  io.Writer
	size func() (width, height int)

	mutex  sync.Mutex
	labels []string
	texts  map[string]string
	// drawn is the number of lines that the last draw left on the screen.
	drawn int
}

// NewBoard returns a board on the file, or nil if plain lines suit the file better.
func NewBoard(file *os.File) *Board {
	fd := int(file.Fd())
	// Some CI systems give a job a terminal, and then keep every redraw in the job's log.
	if !term.IsTerminal(fd) || os.Getenv("TERM") == "dumb" || os.Getenv("CI") != "" {
		return nil
	}
	return newBoard(file, func() (int, int) {
		width, height, err := term.GetSize(fd)
		if err != nil || width == 0 || height == 0 {
			return 80, 24
		}
		return width, height
	})
}

func newBoard(out io.Writer, size func() (width, height int)) *Board {
	return &Board{out: out, size: size, texts: map[string]string{}}
}

// Write prints whole lines above the steps' lines.
func (b *Board) Write(lines []byte) (int, error) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	return len(lines), b.draw(lines)
}

// set replaces a step's line.
func (b *Board) set(label, text string) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	if !slices.Contains(b.labels, label) {
		b.labels = append(b.labels, label)
	}
	b.texts[label] = text
	_ = b.draw(nil) // a closed terminal does not fail the build
}

// draw erases the steps' lines, and prints above and then the steps' lines. It leaves the cursor below the last line,
// so the board needs no closing.
func (b *Board) draw(above []byte) error {
	var screen bytes.Buffer
	if b.drawn > 0 {
		// Move up, and erase to the end of the screen.
		fmt.Fprintf(&screen, "\r\x1b[%dA\x1b[J", b.drawn)
	}
	screen.Write(above)
	// The cursor could not move back over a line that has wrapped or scrolled away.
	width, height := b.size()
	shown := b.labels[max(0, len(b.labels)-height+1):]
	labelWidth := 0
	for _, label := range shown {
		labelWidth = max(labelWidth, len(label))
	}
	for _, label := range shown {
		fmt.Fprintf(&screen, "%.*s\n", width-1, fmt.Sprintf("%-*s  %s", labelWidth, label, b.texts[label]))
	}
	b.drawn = len(shown)
	_, err := b.out.Write(screen.Bytes())
	return err
}
