package iocs

import (
	"encoding/csv"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"glovebox/engines/internal/advice"
	"glovebox/engines/internal/text"
)

// MaxSize is the largest list that is read, in bytes.
const MaxSize = 64 << 20

// Skipped is a line, or a STIX pattern, that was not understood.
type Skipped struct {
	Line int    `json:"line,omitempty"`
	Text string `json:"text"`
}

// Read adds the indicators of a file: one a line, a table, or a STIX bundle. A file with
// none at all is an error, lest nothing be matched in silence.
func (l *List) Read(r io.Reader) ([]Skipped, error) {
	raw, err := io.ReadAll(io.LimitReader(text.NewReader(r), MaxSize+1))
	if err != nil {
		return nil, err
	}
	if len(raw) > MaxSize {
		return nil, advice.Errorf("split it", "the list is larger than %d MiB", MaxSize>>20)
	}
	content := strings.NewReplacer("\r\n", "\n", "\r", "\n", "\u00a0", " ").Replace(string(raw))
	t := table{list: l}
	if start := strings.TrimSpace(content); strings.HasPrefix(start, "{") || strings.HasPrefix(start, "[") && !strings.HasPrefix(start, "[2") {
		err = t.readJSON(start)
	} else {
		for i, line := range strings.Split(content, "\n") {
			t.readLine(i+1, line)
		}
	}
	if err == nil && !t.begun {
		err = advice.Errorf("give hashes, addresses, CIDRs, domains, URLs or absolute paths: one a line, as CSV, or as a STIX bundle", "it holds no indicator")
	}
	return t.skipped, err
}

// table reads lines. With a header row, only the columns that it names as indicators count,
// so that a source's domain or a reference's URL does not become one.
type table struct {
	list      *List
	separator rune
	columns   []int
	begun     bool // an indicator has been read
	skipped   []Skipped
}

var indicatorColumn = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(ioc|indicator|observable|artifact|file|dst|dest|src|c2|remote)?` +
		`(iocs?|indicators?|observables?|artifacts?|values?|ips?|ipv[46]|ipaddr(ess)?|address(es)?|cidr|network|domains?|domainname|fqdn|host(name)?|urls?|path|(md5|sha1|sha256)(hash|sum)?|hash(es)?)$`)
})

func (t *table) readLine(number int, line string) {
	line = strings.Trim(line, " \ufeff\x1a")
	comment := strings.HasPrefix(line, "#") || strings.HasPrefix(line, "//") || strings.HasPrefix(line, "```")
	if strings.Trim(line, "\"',;|\t -=:") == "" || comment {
		return
	}
	cells := t.split(line)
	if columns := headerColumns(cells); columns != nil && !slices.ContainsFunc(cells, new(List).Add) {
		if t.columns, t.separator = columns, separatorOf(line); len(cells) == 1 {
			t.columns = nil
		}
		return
	}
	understood, doubtful := false, false
	for i, cell := range cells {
		if t.columns != nil && !slices.Contains(t.columns, i) && len(cells) > 1 {
			continue
		}
		added := t.readCell(cell)
		understood, doubtful = understood || added, doubtful || !added && resemblesIndicator().MatchString(cell)
	}
	// What comes before the first indicator and does not look like one is a title.
	if doubtful || !understood && t.begun {
		t.skipped = append(t.skipped, Skipped{number, fmt.Sprintf("%.200s", line)})
	}
	t.begun = t.begun || understood
}

var resemblesIndicator = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)\d+\[?\.\]?\d+\[?\.\]?\d+\[?\.\]?\d|[0-9a-f]{20}|://|\[\.\]`)
})

// readCell takes a whole cell, or else the words of one such as "198.51.100.7 # first seen".
func (t *table) readCell(cell string) (added bool) {
	for _, mark := range []string{" #", "\t#", " //"} {
		cell, _, _ = strings.Cut(cell, mark)
	}
	if t.list.Add(cell) {
		return true
	}
	for i, word := range strings.Fields(cell) {
		// sha256sum's output names the file that it read, which is not itself an indicator.
		if t.list.Add(strings.Trim(word, "()")) {
			if added = true; i == 0 && isHash(strings.ToLower(word)) {
				break
			}
		}
	}
	return added
}

func (t *table) split(line string) []string {
	separator := t.separator
	if separator == 0 {
		separator = separatorOf(line)
	}
	r := csv.NewReader(strings.NewReader(line))
	r.Comma, r.LazyQuotes, r.TrimLeadingSpace = separator, true, separator != '\t'
	if cells, err := r.Read(); err == nil {
		return cells
	}
	return []string{line}
}

func separatorOf(line string) rune {
	return slices.MaxFunc([]rune{'\t', ';', ',', '|'}, func(a, b rune) int { return strings.Count(line, string(a)) - strings.Count(line, string(b)) })
}

func headerColumns(cells []string) (columns []int) {
	for i, cell := range cells {
		name := strings.Map(func(r rune) rune {
			if unicode.IsLetter(r) || unicode.IsDigit(r) {
				return unicode.ToLower(r)
			}
			return -1
		}, cell)
		if len(name) < 24 && indicatorColumn().MatchString(name) {
			columns = append(columns, i)
		}
	}
	return columns
}
