package progress

import (
	"cmp"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	"dagger/kiln/internal/sys/timing"
)

// Meter shows and times the progress of one step.
type Meter struct {
	// AllWarnings prints every compiler warning in full.
	AllWarnings bool

	out   io.Writer
	board *Board

	mutex      sync.Mutex
	step       timing.Step
	phase      string
	phaseStart time.Time
	// printed is when the last plain line of progress was printed.
	printed time.Time
	// result is what Result was given.
	result string
	// done and total are from Ninja's last status line.
	done, total int
	warnings    warnings
}

// NewMeter starts to time a step. Its lines go to out. Its progress goes to the board, or to out if the board is nil.
func NewMeter(out io.Writer, board *Board, label string) *Meter {
	now := time.Now()
	return &Meter{
		out: out, board: board, step: timing.Step{Name: label, Start: now}, printed: now,
		warnings: warnings{seen: map[string]bool{}},
	}
}

// Label returns the label that starts each line.
func (m *Meter) Label() string { return m.step.Name }

// Printf writes one line that stays.
func (m *Meter) Printf(format string, args ...any) {
	fmt.Fprintf(m.out, "[%s] %s\n", m.Label(), fmt.Sprintf(format, args...))
}

var ninjaStatus = regexp.MustCompile(`^\s*\[(\d+)/(\d+)\] `)

// fileListing matches what setuptools says about each file of a wheel, which for PyTorch is 33,000 lines.
var fileListing = regexp.MustCompile(`^(copying \S.* -> |adding '|creating build/)`)

// Relay passes on one line of a program's output, unless it only shows progress or is one warning too many.
func (m *Meter) Relay(line string) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	counts := ninjaStatus.FindStringSubmatch(line)
	// On a terminal, CMake's reports of what it found would scroll the steps' lines away.
	isChatter := m.board != nil && strings.HasPrefix(strings.TrimSpace(line), "-- ")
	switch {
	case counts != nil:
		m.warnings.startCommand()
		m.done, _ = strconv.Atoi(counts[1])
		m.total, _ = strconv.Atoi(counts[2])
	case !m.AllWarnings && !m.warnings.shows(line):
	case !isChatter && !strings.HasPrefix(line, "ninja: Entering directory") && !fileListing.MatchString(line):
		m.Printf("%s", line)
	}
}

// NinjaCounts returns how many of its commands the latest Ninja has finished, and how many there are.
func (m *Meter) NinjaCounts() (done, total int) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	return m.done, m.total
}

// Phase ends the step's current phase and starts another. detail, if there is any, follows the name.
func (m *Meter) Phase(name, detail string) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	m.endPhase()
	m.phase = name
	m.phaseStart = time.Now()
	m.say(name + detail)
}

// EndPhase ends the step's current phase.
func (m *Meter) EndPhase() {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	m.endPhase()
}

func (m *Meter) endPhase() {
	if m.phase != "" {
		m.step.Phases = append(m.step.Phases, timing.Phase{Name: m.phase, Took: time.Since(m.phaseStart)})
	}
	m.phase = ""
}

func (m *Meter) say(text string) {
	if m.board != nil {
		m.board.set(m.Label(), text)
		return
	}
	m.printed = time.Now()
	m.Printf("%s", text)
}

// Show reports the progress of the current phase. Call it as often as a terminal should be updated.
func (m *Meter) Show(status Status) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	switch {
	case m.board != nil:
		m.say(status.bar() + " " + status.String())
	case time.Since(m.printed) >= pause(time.Since(m.phaseStart)):
		m.say(status.String())
	}
}

// ShowNow is Show for a status that a log must have even if the phase is short.
func (m *Meter) ShowNow(status Status) {
	m.mutex.Lock()
	m.printed = time.Time{}
	m.mutex.Unlock()
	m.Show(status)
}

// pause is the time between plain lines, which grows with the time that the phase has taken.
func pause(elapsed time.Duration) time.Duration {
	return min(max(elapsed/4, 10*time.Second), time.Minute)
}

// Begin gives the step its line on a terminal.
func (m *Meter) Begin() {
	if m.board != nil {
		m.board.set(m.Label(), "running")
	}
}

// Result reports what the step did. On a terminal the result stays as the step's line.
func (m *Meter) Result(text string) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	m.endPhase()
	m.result = text
	m.say(text)
}

// AddCompiles adds to the step's timing.
func (m *Meter) AddCompiles(compiles []timing.Compile) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	m.step.Compiles = append(m.step.Compiles, compiles...)
}

// End ends the step, whose error may be nil, and returns its timing.
func (m *Meter) End(stepErr error) timing.Step {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	m.endPhase()
	m.step.Took = time.Since(m.step.Start)
	if count := m.warnings.hidden(); count > 0 {
		m.Printf("compiler warnings not shown: %d. The CLI's --keep-work shows them all", count)
	}
	switch {
	case m.board == nil:
	case stepErr != nil:
		m.say("stopped")
	default:
		m.say(cmp.Or(m.result, fmt.Sprintf("done in %.1f s", m.step.Took.Seconds())))
	}
	return m.step
}
