package sample

import (
	"slices"
	"strings"

	"glovebox/engines/triage/report"
)

// The limits on one document.
const (
	MaxDocument = 128 << 20 // its bytes, and those that its reader expands
	MaxExcerpt  = 16 << 10  // of a body or a macro in a report
	maxLinks    = 5000
	maxActions  = 200
)

// NewLink reports whether a link, as it is written, is still to be added to Links.
func (f *Facts) NewLink(l report.Link) bool {
	if f.links[l] || len(f.links) > maxLinks {
		return false
	}
	if f.links == nil {
		f.links = map[report.Link]bool{}
	}
	if f.links[l] = true; len(f.links) > maxLinks {
		f.Capped("links", maxLinks)
		return false
	}
	return f.Room(l.Target, l.Text)
}

// Action records an action, once.
func (f *Facts) Action(kind, detail string, automatic bool) {
	switch a := (report.Action{Kind: kind, Detail: Clip(strings.TrimSpace(detail), MaxName), Automatic: automatic}); {
	case slices.Contains(f.Actions, a):
	case len(f.Actions) == maxActions:
		f.Capped("actions", maxActions)
	default:
		f.Actions = append(f.Actions, a)
	}
}

// Locked records that a document is encrypted.
func (f *Facts) Locked() {
	f.Gap(Encrypted, "the document is encrypted, so what it holds could not be seen; decrypt it in a sandbox, and triage that")
}
