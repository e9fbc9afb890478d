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

// Link records a link, once.
func (f *Facts) Link(l report.Link) {
	switch {
	case f.links[l]:
	case len(f.Links) == maxLinks:
		f.Capped("links", maxLinks)
	case f.Room(l.Target, l.Text, l.Wrapped):
		if f.links == nil {
			f.links = map[report.Link]bool{}
		}
		f.links[l], f.Links = true, append(f.Links, l)
	}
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
