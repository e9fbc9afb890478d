// Package analysis holds what a detonation server says about a sample. Start at [Result].
//
// Every string in it is untrusted: the sample chose most of them.
package analysis

import "glovebox/engines/triage/report"

// State is how far a task has come.
type State string

// The states.
const (
	Pending  State = "pending"
	Running  State = "running"
	Reported State = "reported"
	Failed   State = "failed" // it ended, and there is nothing to go by
)

// Over reports whether waiting would change nothing.
func (s State) Over() bool { return s == Reported || s == Failed }

// Result is one sample's tasks taken together. An archive has one for each member.
type Result struct {
	TaskIDs []string `json:"task_ids"`
	State   State    `json:"state" enum:"pending,running,reported,failed"`
	Findings
	Tasks []Task `json:"tasks"`
}

// Task is one run on the server.
type Task struct {
	ID           string   `json:"id"`
	State        State    `json:"state" enum:"pending,running,reported,failed"`
	ServerStatus string   `json:"server_status,omitempty"`
	Target       string   `json:"target,omitempty"`
	SHA256       string   `json:"sha256,omitempty"`
	Route        string   `json:"route,omitempty" help:"The network that the guest had."`
	Score        *float64 `json:"score,omitempty"`
	Errors       []string `json:"errors,omitempty"`
	NotSeen      []Gap    `json:"not_seen,omitempty"`
}

// Gap is something that was not seen.
type Gap = report.Gap

// Findings are what a responder needs of a report.
type Findings struct {
	Score      *float64    `json:"score,omitempty" help:"The server's own, from 0 to 10; Cuckoo's can be higher. Absent when there is nothing to go by."`
	Families   []string    `json:"families"`
	Signatures []Signature `json:"signatures"`
	IOCs       []Indicator `json:"iocs" help:"Each value can be the target of mcp_generate_containment_rule."`
	Config     []Setting   `json:"config" help:"The malware's configuration, as the server extracted it."`
	Dropped    []File      `json:"dropped"`
	Processes  []Process   `json:"processes" help:"The process tree; each process follows its parent."`
}

// Signature is a behaviour that the server recognised.
type Signature struct {
	Name        string   `json:"name"`
	Severity    string   `json:"severity" enum:"info,low,medium,high,critical"`
	Description string   `json:"description"`
	Attack      []string `json:"attack" help:"MITRE ATT&CK techniques."`
	TaskID      string   `json:"task_id"`
}

// Indicator is an address, as triage gives it. Its offset is into the task's JSON report.
type Indicator struct {
	report.Indicator
	Source string `json:"source" help:"Where the report first has it: host, dns, http or config."`
	TaskID string `json:"task_id"`
}

// Setting is one value of an extracted configuration.
type Setting struct {
	Family string `json:"family"`
	Key    string `json:"key"`
	Value  string `json:"value"`
	TaskID string `json:"task_id"`
}

// File is a file that the sample wrote, or a payload that the server unpacked.
type File struct {
	SHA256  string `json:"sha256"`
	MD5     string `json:"md5,omitempty"`
	Size    int64  `json:"size"`
	Path    string `json:"path,omitempty" help:"Where it was in the guest."`
	Type    string `json:"type,omitempty"`
	Payload bool   `json:"payload,omitempty"`
	TaskID  string `json:"task_id"`
}

// Process is a process in the guest.
type Process struct {
	PID         int    `json:"pid"`
	Depth       int    `json:"depth"`
	Name        string `json:"name"`
	CommandLine string `json:"command_line,omitempty"`
	TaskID      string `json:"task_id"`
}
