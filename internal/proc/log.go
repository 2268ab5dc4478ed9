package proc

import (
	"bytes"
	"fmt"
	"io"
)

// Log prefixes each line with a label, so that the output of concurrent steps stays readable.
type Log struct {
	out     io.Writer
	label   string
	pending []byte
}

// NewLog returns a log that writes to out.
func NewLog(out io.Writer, label string) *Log { return &Log{out: out, label: label} }

// Label returns the label that starts each line.
func (l *Log) Label() string { return l.label }

// Printf writes one line.
func (l *Log) Printf(format string, args ...any) {
	fmt.Fprintf(l.out, "[%s] %s\n", l.label, fmt.Sprintf(format, args...))
}

// Write logs each complete line, and skips blank lines. It buffers an incomplete line until the next call.
func (l *Log) Write(data []byte) (int, error) {
	l.pending = append(l.pending, data...)
	for {
		line, rest, found := bytes.Cut(l.pending, []byte("\n"))
		if !found {
			return len(data), nil
		}
		if len(bytes.TrimSpace(line)) > 0 {
			l.Printf("%s", line)
		}
		l.pending = rest
	}
}
