// Package cases tells what was done under a case.
//
// A case has no record of its own: its report is read from the audit log and the stored
// results, so each line can cite an entry of the hash chain. Start at [Read].
package cases

import "time"

// Report is a case as it stands. Every item's AuditID is the entry that it comes from.
type Report struct {
	Title       string    `json:"title"`
	GeneratedAt time.Time `json:"generated_at"`
	Head        string    `json:"audit_head" help:"Keep it elsewhere: glovebox log verify --head then shows that nothing was cut off the log's end."`

	Notes      []Note      `json:"notes" help:"Their authors' claims, which are no evidence."`
	Stories    []Line      `json:"stories"`
	Findings   []Finding   `json:"findings"`
	Actions    []Action    `json:"actions"`
	NotSeen    []Line      `json:"not_seen"`
	Timeline   []Event     `json:"timeline"`
	Evidence   []*Evidence `json:"evidence"`
	Indicators []Indicator `json:"indicators"`
	Attack     []Technique `json:"attack"`
}

// Line is one statement.
type Line struct {
	AuditID int64  `json:"audit_id"`
	Text    string `json:"text"`
}

// Note is what somebody concluded.
type Note struct {
	Line
	Time   time.Time `json:"time"`
	Author string    `json:"author"`
}

// Event is a moment on the host, or in the response.
type Event struct {
	Line
	Time  time.Time `json:"time"`
	Side  string    `json:"side" enum:"host,responder"`
	Actor string    `json:"actor" help:"The host, or the caller."`
}

// Finding is what an assessment or a scan found.
type Finding struct {
	Line
	Severity string `json:"severity"`
	Place    string `json:"place"`
	Evidence string `json:"evidence"`
	GoneIn   int64  `json:"gone_in,omitempty" help:"The entry of the assessment that no longer found it."`
}

// Action is a change that was made, or asked for.
type Action struct {
	Line
	Time        time.Time `json:"time"`
	RequestedBy string    `json:"requested_by"`
	ApprovedBy  string    `json:"approved_by,omitempty"`
	Outcome     string    `json:"outcome"`
	Undo        string    `json:"undo,omitempty"`
	UndoneIn    int64     `json:"undone_in,omitempty"`
}

// Evidence is one file, by its bytes.
type Evidence struct {
	AuditID    int64   `json:"audit_id"`
	SHA256     string  `json:"sha256"`
	MD5        string  `json:"md5,omitempty"`
	Name       string  `json:"name"`
	Size       int64   `json:"size"`
	Assessment string  `json:"assessment,omitempty"`
	Suspect    bool    `json:"suspect"`
	Custody    []Event `json:"custody"`
}

// Indicator is an address that came up.
type Indicator struct {
	AuditID int64  `json:"audit_id"`
	Type    string `json:"type"`
	Value   string `json:"value"`
	Source  string `json:"source"`
	Suspect bool   `json:"suspect" help:"It comes from something that was flagged, not only from something that was examined."`
}

// Technique is one of ATT&CK's, with the first sign of it.
type Technique struct {
	Line
	ID    string `json:"technique"`
	Signs int    `json:"signs"`
}

// Summary is a case in a list.
type Summary struct {
	Name    string    `json:"case"`
	Entries int       `json:"entries"`
	First   time.Time `json:"first_at"`
	Last    time.Time `json:"last_at"`
}
