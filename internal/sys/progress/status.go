// Package progress shows how far each step of a build is: as one line for each step on a terminal, and elsewhere as
// plain lines at a calm rate.
package progress

import (
	"fmt"
	"strings"
	"time"
)

// Status says how far a step's current phase is.
type Status struct {
	// Fraction is the share of the work that is done, from 0 to 1.
	Fraction float64
	// Detail is the progress in words, such as "12 of 178 files, 3 cache hits".
	Detail string
	// Left is 0 if the time left is not known.
	Left time.Duration
}

func (s Status) String() string {
	if s.Left <= 0 {
		return s.Detail
	}
	return s.Detail + ", about " + Roughly(s.Left) + " left"
}

func (s Status) bar() string {
	const width = 20
	filled := int(min(max(s.Fraction, 0), 1) * width)
	return "[" + strings.Repeat("#", filled) + strings.Repeat("-", width-filled) + "]"
}

// Roughly spells a duration with no more precision than an estimate has.
func Roughly(d time.Duration) string {
	switch {
	case d < 88*time.Second:
		return fmt.Sprintf("%.0f s", max(d.Round(5*time.Second), 5*time.Second).Seconds())
	case d < 90*time.Minute:
		return fmt.Sprintf("%.0f min", max(d, 2*time.Minute).Minutes())
	}
	return fmt.Sprintf("%.1f h", d.Hours())
}
