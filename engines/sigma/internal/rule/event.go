package rule

import (
	"slices"
	"strings"
	"time"
)

// Source is a set of log sources, which decides the rules that an event meets.
type Source uint8

// The sources.
const (
	Process Source = 1 << iota
	File
	Network
	Auditd
	Syslog
	Web
	// Keywords is for the rules that name no source. Of the events made from one line, one has it.
	Keywords
)

// Event is one thing that happened.
type Event struct {
	Source Source
	Line   int
	Time   time.Time // zero if the log does not say
	Text   string    // what a match shows, and what keywords search

	fields []field
	text   field // Text, under no name
}

type field struct{ name, value, lower string }

// folded returns the value in lower case. Most fields are never asked.
func (f *field) folded() string {
	if f.lower == "" {
		f.lower = strings.ToLower(f.value)
	}
	return f.lower
}

// Reset empties e for use again.
func (e *Event) Reset(source Source, line int, at time.Time, text string) {
	*e = Event{Source: source, Line: line, Time: at, Text: text, fields: e.fields[:0]}
}

// Add gives e a field, whose name is in lower case. A name may have several values.
func (e *Event) Add(name, value string) { e.fields = append(e.fields, field{name: name, value: value}) }

// Get returns a field's first value, or "".
func (e *Event) Get(name string) string {
	for i := range e.fields {
		if e.fields[i].name == name {
			return e.fields[i].value
		}
	}
	return ""
}

// Last returns a field's last value, or "".
func (e *Event) Last(name string) string {
	for _, f := range slices.Backward(e.fields) {
		if f.name == name {
			return f.value
		}
	}
	return ""
}
