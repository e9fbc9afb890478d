// Package report holds what an assessment says about a host. Start at [Report].
//
// Paths are as the host itself sees them. Text that comes from the host is untrusted.
package report

import (
	"slices"
	"time"
)

// Report is one assessment, the most important first. Its JSON is a stored format.
type Report struct {
	Host       string    `json:"host"`
	Root       string    `json:"root,omitempty" help:"Where the image is, if this was not the live host."`
	RunID      string    `json:"run_id"`
	StartedAt  time.Time `json:"started_at"`
	FinishedAt time.Time `json:"finished_at"`
	BaselineAt time.Time `json:"baseline_at,omitzero" help:"When the accepted baseline was taken. With none, every finding is new."`

	Stories    []Story   `json:"stories" help:"Findings that share a file, a process or an address."`
	Findings   []Finding `json:"findings"`
	Drift      []Change  `json:"drift" help:"What differs from the baseline."`
	Resolved   []Finding `json:"resolved" help:"Findings of the baseline or the last run that went away."`
	Suppressed []Finding `json:"suppressed"`
	Checks     []Check   `json:"checks"`
}

// Severity is how soon a finding needs a person.
type Severity string

// The severities, in rising order.
const (
	Info     Severity = "info"
	Low      Severity = "low"
	Medium   Severity = "medium"
	High     Severity = "high"
	Critical Severity = "critical"
)

// Rank orders severities. It is -1 for an unknown one.
func (s Severity) Rank() int { return slices.Index([]Severity{Info, Low, Medium, High, Critical}, s) }

// Finding is one thing that deserves a look.
type Finding struct {
	Check    string    `json:"check"`
	Severity Severity  `json:"severity"`
	Summary  string    `json:"summary"`
	Attack   string    `json:"attack" help:"The MITRE ATT&CK technique."`
	Path     string    `json:"path,omitempty"`
	Line     int       `json:"line,omitempty"`
	PID      int       `json:"pid,omitempty"`
	Ref      string    `json:"ref,omitempty" help:"Names the flagged program; other tools accept it."`
	Time     time.Time `json:"time,omitzero" help:"When it happened, as far as the host says."`
	Evidence string    `json:"evidence"`
	Starts   []string  `json:"starts,omitempty" help:"The programs that it starts."`
	Peers    []string  `json:"peers,omitempty" help:"The addresses that it talks to."`
	Triage   string    `json:"triage,omitempty" help:"What triage says of the program."`
	NextStep string    `json:"next_step"`

	New         bool      `json:"new"`
	FirstSeen   time.Time `json:"first_seen"`
	Fingerprint string    `json:"fingerprint" help:"The same from run to run, whatever the line or the PID."`
	Disable     Switch    `json:"persistence,omitempty" help:"Set if mcp_disable_persistence can switch it off."`

	SuppressedFor   string    `json:"suppressed_for,omitempty"`
	SuppressedUntil time.Time `json:"suppressed_until,omitzero"`

	// Exact is the cron line, key or preload entry as it is written.
	Exact string `json:"-"`
	// Program is where, on the host, the bytes that Ref names can be read.
	Program string `json:"-"`
}

// Switch is a kind of persistence that can be switched off.
type Switch string

// The kinds.
const (
	CronLine      Switch = "cron_line"
	Unit          Switch = "systemd_unit"
	AuthorizedKey Switch = "authorized_key"
	PreloadEntry  Switch = "preload_entry"
)

// Story is findings that belong together, told in one sentence.
type Story struct {
	Severity Severity `json:"severity"`
	Text     string   `json:"text"`
	Findings []string `json:"findings" help:"Their fingerprints."`
}

// State is how a check ended.
type State string

// The states. A check that found something and could not see everything is partial.
const (
	Clean         State = "clean"
	Findings      State = "findings"
	Partial       State = "partial"
	NotApplicable State = "not_applicable"
	Failed        State = "failed"
)

// Whole reports whether the check saw all that it looks at.
func (s State) Whole() bool { return s == Clean || s == Findings }

// Check is one check's outcome.
type Check struct {
	Name   string `json:"name"`
	State  State  `json:"state"`
	Reason string `json:"reason,omitempty" help:"What was not seen, and why."`
}

// Fact is one item of a host's inventory: an account, a key, a listener.
type Fact struct {
	Check string `json:"check"`
	Kind  string `json:"kind"`
	Key   string `json:"key"`
	Value string `json:"value,omitempty"`
}

// Change is a fact that differs from the baseline.
type Change struct {
	Change string `json:"change" enum:"added,changed,removed"`
	Kind   string `json:"kind"`
	Key    string `json:"key"`
	Before string `json:"before,omitempty"`
	After  string `json:"after,omitempty"`
}

// Baseline is an accepted state. Its JSON is a stored format.
type Baseline struct {
	At     time.Time `json:"at"`
	Checks []string  `json:"checks"` // those whose facts it has
	Facts  []Fact    `json:"facts"`
	// Findings were known when it was accepted.
	Findings []Finding `json:"findings"`
}

// Process explains one running process.
type Process struct {
	Relative
	User       string     `json:"user"`
	Executable string     `json:"executable"`
	Deleted    bool       `json:"executable_deleted"`
	Package    string     `json:"package" help:"Whether a package owns the executable unchanged."`
	Ref        string     `json:"ref,omitempty"`
	Triage     string     `json:"triage,omitempty"`
	Directory  string     `json:"directory"`
	Started    time.Time  `json:"started_at"`
	CPUSeconds float64    `json:"cpu_seconds"`
	CPUPercent float64    `json:"cpu_percent" help:"Of one core, over its whole life."`
	Unit       string     `json:"unit,omitempty"`
	Container  string     `json:"container,omitempty"`
	Ancestry   []Relative `json:"ancestry" help:"Its parent first."`
	Children   []Relative `json:"children"`
	Listening  []string   `json:"listening"`
	Peers      []string   `json:"peers"`
	Files      []string   `json:"files"`
}

// Relative is a process in brief.
type Relative struct {
	PID         int    `json:"pid"`
	Name        string `json:"name"`
	CommandLine string `json:"command_line"`
}
