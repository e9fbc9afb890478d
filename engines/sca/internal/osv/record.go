package osv

import (
	"archive/zip"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"glovebox/engines/sca/internal/ecosystem"
)

// record is the part of OSV's schema that matching needs. Each database shapes its own fields.
type record struct {
	ID, Summary, Details           string
	Published, Modified, Withdrawn string
	Aliases                        []string
	Severity                       []struct{ Score string }
	Affected                       []affected
	Database                       json.RawMessage `json:"database_specific"`
}

type affected struct {
	Package  struct{ Ecosystem, Name string }
	Severity []struct{ Score string }
	Versions []string
	Ranges   []struct {
		Type   string
		Events []Event
	}
	Database  json.RawMessage `json:"database_specific"`
	Ecosystem json.RawMessage `json:"ecosystem_specific"`
}

// ecosystem drops a suffix, such as a Maven repository's address.
func (a affected) ecosystem() string {
	name, _, _ := strings.Cut(a.Package.Ecosystem, ":")
	return name
}

// errBadRecord marks one record that is faulty, in an archive that is sound.
var errBadRecord = errors.New("not an OSV record")

func entriesOf(export *zip.Reader) []*zip.File {
	return slices.DeleteFunc(slices.Clone(export.File), func(f *zip.File) bool {
		return path.Ext(f.Name) != ".json" || strings.HasPrefix(path.Base(f.Name), "._") // which a Mac's archiver adds
	})
}

func readRecord(entry *zip.File) (r record, err error) {
	const largest = 32 << 20
	if entry.UncompressedSize64 > largest {
		return r, errBadRecord
	}
	content, err := entry.Open()
	if err != nil {
		return r, fmt.Errorf("%.80q: %w", entry.Name, err)
	}
	defer content.Close()
	data, err := io.ReadAll(content) // the archive's reader holds it to its stated size
	if err != nil {
		return r, fmt.Errorf("%.80q: %w", entry.Name, err)
	}
	if json.Unmarshal(data, &r) != nil || r.ID == "" {
		return r, errBadRecord
	}
	return r, nil
}

// date is the record's last sign of life. In Go's own repository most have the year 1, and
// then the year in the id is all that is certain.
func (r record) date(now time.Time) (latest time.Time) {
	_, year, _ := strings.Cut(r.ID, "-")
	for _, text := range []string{r.Published, r.Modified, fmt.Sprintf("%.5s01-01T00:00:00Z", year)} {
		if t, err := time.Parse(time.RFC3339, text); err == nil && t.After(latest) && t.Before(now.Add(24*time.Hour)) {
			latest = t
		}
	}
	return latest
}

func (r record) advisory(order *ecosystem.Order, about affected) Advisory {
	firstLine, _, _ := strings.Cut(strings.TrimSpace(r.Details), "\n")
	a := Advisory{ID: r.ID, Aliases: r.Aliases, Summary: fmt.Sprintf("%.200s", cmp.Or(r.Summary, firstLine)),
		Kind: gjson.GetBytes(about.Database, "informational").Str}
	for _, s := range about.Ranges {
		if s.Type == "SEMVER" || s.Type == "ECOSYSTEM" { // commits cannot be matched without their repository
			sortEvents(order, s.Events)
			a.Ranges = append(a.Ranges, s.Events)
		}
	}
	covered := a // so far it lists no version
	a.Versions = slices.DeleteFunc(about.Versions, func(v string) bool { return covered.affects(order, v) })
	open := slices.ContainsFunc(a.Ranges, func(events []Event) bool { return slices.Equal(events, []Event{{Introduced: "0"}}) })
	if open && gjson.GetBytes(about.Ecosystem, "custom_ranges").Exists() {
		a.Doubt = "the advisory's versions are not this module's, so it matches every version; read it"
	}
	a.Severity = r.severity(about, a.Kind)
	return a
}

func (r record) severity(about affected, kind string) (s Severity) {
	for _, given := range slices.Concat(r.Severity, about.Severity) {
		if one := scored(given.Score); one.above(s) {
			s = one
		}
	}
	switch {
	case s.Level != "":
		return s
	case strings.HasPrefix(r.ID, "MAL-"): // a malicious package
		return Severity{Level: "critical"}
	case kind == "unmaintained" || kind == "notice":
		return Severity{Level: "info"}
	}
	return labelled(gjson.GetBytes(r.Database, "severity").Str)
}

// EcosystemOf says whose export an archive is, by records from all over it: the one that
// most of them name. It returns "" for an archive with no such majority.
func EcosystemOf(export *zip.Reader) string {
	const sample = 200
	entries, votes, read := entriesOf(export), map[string]int{}, 0
	for i := 0; i < len(entries); i += len(entries)/sample + 1 {
		r, _ := readRecord(entries[i]) // a faulty one has no vote
		named := map[string]bool{}
		for _, a := range r.Affected {
			named[a.ecosystem()] = true
		}
		for name := range named {
			votes[name]++
		}
		read += min(len(named), 1)
	}
	best := slices.MaxFunc(ecosystem.All(), func(a, b string) int { return votes[a] - votes[b] })
	if votes[best]*10 <= read*9 {
		return ""
	}
	return best
}
