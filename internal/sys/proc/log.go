package proc

import (
	"bytes"
	"io"

	"dagger/kiln/internal/sys/progress"
)

// Log passes a program's output to a step's meter, line by line. The meter labels each line, so that the output of
// concurrent steps stays readable.
type Log struct {
	*progress.Meter
	pending []byte
}

// NewLog returns a log that writes plain lines to out.
func NewLog(out io.Writer, label string) *Log { return &Log{Meter: progress.NewMeter(out, nil, label)} }

// Write logs each complete line, and skips blank lines. It buffers an incomplete line until the next call.
func (l *Log) Write(data []byte) (int, error) {
	l.pending = append(l.pending, data...)
	for {
		line, rest, found := bytes.Cut(l.pending, []byte("\n"))
		if !found {
			return len(data), nil
		}
		if len(bytes.TrimSpace(line)) > 0 {
			l.Relay(string(line))
		}
		l.pending = rest
	}
}
