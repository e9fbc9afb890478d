package cases

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"glovebox/internal/audit"
	"glovebox/internal/call"
	"glovebox/internal/hint"
	"glovebox/internal/results"
	"glovebox/internal/store"
)

// Tool is the name of the tool whose calls open cases and hold notes.
const Tool = "mcp_manage_case"

// List returns the cases in which caller has an entry, the latest first. "" is any caller.
func List(ctx context.Context, db *sql.DB, caller string) ([]Summary, error) {
	return store.Rows(ctx, db, func(rows *sql.Rows, s *Summary) error {
		var first, last int64
		err := rows.Scan(&s.Name, &s.Entries, &first, &last)
		s.First, s.Last = time.Unix(first, 0).UTC(), time.Unix(last, 0).UTC()
		return err
	}, `SELECT case_name, count(*), min(unixepoch(entry ->> 'time')), max(unixepoch(entry ->> 'time')) FROM audit
		WHERE case_name IS NOT NULL AND `+audit.ByCaller("?1")+` GROUP BY case_name ORDER BY max(id) DESC`, caller)
}

// Read returns the report of caller's entries in a case, and the state of the whole log.
func Read(ctx context.Context, db *sql.DB, name, caller string) (*Report, audit.Report, error) {
	entries, err := audit.Tail(ctx, db, audit.Filter{Case: name, Caller: caller, Limit: -1})
	if err == nil && len(entries) == 0 {
		err = hint.Errorf("the action list shows the cases", "nothing was done under the case %q", name)
	}
	if err != nil {
		return nil, audit.Report{}, err
	}
	chain, err := audit.Verify(ctx, db, "")
	b := &builder{Report: Report{GeneratedAt: time.Now().UTC().Truncate(time.Second), Head: chain.Head},
		evidence: map[string]*Evidence{}, places: map[string]int{}}
	if !chain.Intact {
		b.unseen(chain.Entries+1, "The audit log is broken, so this report cannot be relied on: %s", chain.Problem)
	}
	for _, s := range steps(entries) {
		if err == nil {
			err = b.add(ctx, db, s)
		}
	}
	slices.SortStableFunc(b.Timeline, func(a, b Event) int { return a.Time.Compare(b.Time) })
	slices.SortFunc(b.Attack, func(a, b Technique) int { return cmp.Compare(a.ID, b.ID) })
	return &b.Report, chain, err
}

// step is one call: its last entry, with what its earlier ones add.
type step struct {
	audit.Entry
	changes bool   // it set out to change something
	body    []byte // its result, if it has one
}

// steps joins each call's entries. Paging and polling only repeat a result, and are left out.
func steps(entries []audit.Entry) (all []*step) {
	byFirst := map[int64]*step{}
	for _, e := range entries {
		if e.Outcome == audit.Paged || e.Tool == "mcp_manage_job" {
			continue
		}
		s := byFirst[e.Follows]
		if s == nil {
			s = &step{}
			all = append(all, s)
		}
		if e.Plan == nil {
			e.Plan = s.Plan
		}
		e.Approver = cmp.Or(e.Approver, s.Approver)
		s.Entry, s.changes, byFirst[e.ID] = e, s.changes || e.Plan != nil || e.Outcome == audit.Started, s
	}
	slices.SortFunc(all, func(a, b *step) int { return cmp.Compare(a.ID, b.ID) })
	return all
}

// done reports whether the call ran to its end.
func (s *step) done() bool {
	return s.Outcome == string(call.Complete) || s.Outcome == string(call.Incomplete)
}

// result decodes the step's result. A part that no longer fits T is left empty.
func result[T any](s *step) (value T) {
	_ = json.Unmarshal(s.body, &value)
	return value
}

// builder is a report being made.
type builder struct {
	Report
	evidence map[string]*Evidence
	undoable []undoable
	places   map[string]int // of items in their lists, by a key of each kind's own
}

func (b *builder) add(ctx context.Context, db *sql.DB, s *step) (err error) {
	if s.done() {
		if s.body, err = results.Body(ctx, db, s.ID); err != nil {
			b.unseen(s.ID, "%v", err)
		}
	}
	if s.Tool == Tool {
		b.addNote(s)
		return ctx.Err()
	}
	text := b.learn(s)
	if s.changes {
		text = b.addAction(s, text)
	} else if !s.done() {
		b.unseen(s.ID, "%s did not finish (%s) %s", s.Tool, s.Outcome, s.Error)
	}
	if text = cmp.Or(text, fmt.Sprintf("Called %s with %.200s", s.Tool, s.Arguments)); !s.done() {
		text += " (" + outcomeWords(s) + ")"
	}
	b.Timeline = append(b.Timeline, s.event(text))
	if meta := result[call.Meta](s); meta.Status == call.Incomplete {
		for _, w := range meta.Warnings {
			b.unseen(s.ID, "%s", w.Message)
		}
	}
	return ctx.Err()
}

func (s *step) event(text string) Event {
	return Event{Line{s.ID, text}, s.Time, "responder", s.Caller}
}

func (b *builder) addNote(s *step) {
	switch r := result[struct{ Action, Text string }](s); {
	case r.Action == "open" && b.Title == "":
		b.Title = r.Text
	case r.Action == "note":
		b.Notes = append(b.Notes, Note{Line{s.ID, r.Text}, s.Time, s.Caller})
	}
}

// first reports whether key is new, and if so, notes that its item will stand at place.
func (b *builder) first(key string, place int) bool {
	_, known := b.places[key]
	if !known {
		b.places[key] = place
	}
	return !known
}

func (b *builder) unseen(id int64, format string, args ...any) {
	if text := fmt.Sprintf(format, args...); b.first("unseen "+text, 0) {
		b.NotSeen = append(b.NotSeen, Line{id, text})
	}
}

func (b *builder) technique(s *step, id, sign string) {
	if id == "" {
		return
	}
	if b.first("technique "+id, len(b.Attack)) {
		b.Attack = append(b.Attack, Technique{Line: Line{s.ID, sign}, ID: id})
	}
	b.Attack[b.places["technique "+id]].Signs++
}

// indicator keeps a value's first source, unless a later one makes it suspect.
func (b *builder) indicator(i Indicator) {
	if key := "indicator " + i.Value; b.first(key, len(b.Indicators)) {
		b.Indicators = append(b.Indicators, i)
	} else if known := &b.Indicators[b.places[key]]; i.Suspect && !known.Suspect {
		*known = i
	}
}

// handled adds to a file's chain of custody, and returns the file.
func (b *builder) handled(s *step, sha256, name, format string, args ...any) *Evidence {
	e := b.evidence[sha256]
	if e == nil {
		if e = (&Evidence{AuditID: s.ID, SHA256: sha256}); sha256 != "" {
			b.evidence[sha256], b.Evidence = e, append(b.Evidence, e)
		}
	}
	link := s.event(fmt.Sprintf(format, args...))
	if s.Approver != "" {
		link.Actor += ", approved by " + s.Approver
	}
	e.Name, e.Custody = cmp.Or(e.Name, name), append(e.Custody, link)
	return e
}
