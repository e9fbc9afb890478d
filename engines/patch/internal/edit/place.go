package edit

import (
	"fmt"
	"slices"
	"strings"

	"glovebox/engines/internal/advice"
)

// splice replaces the bytes from start to end. number is that of its hunk, from 1.
type splice struct {
	start, end int
	text       string
	number     int
}

// target is the text being edited, by line.
type target struct {
	text   string
	lines  []string
	starts []int // of each line, and the text's end
}

func newTarget(text string) *target {
	t := &target{text: text, lines: lines(text), starts: []int{0}}
	for i, line := range t.lines {
		t.starts = append(t.starts, t.starts[i]+len(line)+1)
	}
	return t
}

// places lists the lines, from 0, at which block stands. Space at the ends of lines is
// overlooked only if nothing fits otherwise.
func (t *target) places(block []string) []int {
	if exact := wholeLines(t.lines, block); len(exact) > 0 {
		return exact
	}
	return wholeLines(trimEnds(t.lines), trimEnds(block))
}

func trimEnds(lines []string) []string {
	trimmed := make([]string, len(lines))
	for i, line := range lines {
		trimmed[i] = strings.TrimRight(line, " \t")
	}
	return trimmed
}

// wholeLines is the Knuth-Morris-Pratt search, since a file can be one line many times over.
func wholeLines(all, block []string) (places []int) {
	fallback := make([]int, len(block))
	advance := func(matched int, line string) int {
		for matched > 0 && (matched == len(block) || block[matched] != line) {
			matched = fallback[matched-1]
		}
		if block[matched] == line {
			matched++
		}
		return matched
	}
	for i := 1; i < len(block); i++ {
		fallback[i] = advance(fallback[i-1], block[i])
	}
	for i, matched := 0, 0; i < len(all); i++ {
		if matched = advance(matched, all[i]); matched == len(block) {
			places = append(places, i+1-matched)
		}
	}
	return places
}

// locate returns the line at which a hunk's old lines stand: the stated one if they are there,
// and otherwise the only one. stated is -1 if the hunk names none.
func (t *target) locate(number int, block []string, stated int) (int, error) {
	if stated >= 0 && stated <= len(t.lines)-len(block) && slices.Equal(t.lines[stated:stated+len(block)], block) {
		return stated, nil
	}
	if len(block) == 0 {
		if len(t.lines) == 0 {
			return 0, nil
		}
		return 0, advice.Errorf("add a line of context, or a line number within the file", "hunk %d does not say where it goes; the file has %d lines", number, len(t.lines))
	}
	switch places := t.places(block); {
	case len(places) == 1:
		return places[0], nil
	case slices.Contains(places, stated):
		return stated, nil
	case len(places) > 1:
		return 0, ambiguous(number, places[0]+1, places[1]+1)
	}
	return 0, t.mismatch(number, block, stated)
}

func ambiguous(number, first, second int) error {
	return advice.Errorf("give its exact line number, or more lines of context", "hunk %d is ambiguous: it fits at line %d and at line %d", number, first, second)
}

// mismatch shows the first line that differs, at the place where the hunk most likely belongs.
func (t *target) mismatch(number int, block []string, stated int) error {
	const next = "read the file again, and copy its lines exactly, with their indentation"
	at := stated
	if anchor := slices.IndexFunc(t.lines, func(line string) bool { return strings.TrimSpace(line) == strings.TrimSpace(block[0]) }); anchor >= 0 &&
		(at < 0 || at >= len(t.lines) || t.lines[at] != block[0]) {
		at = anchor
	}
	for i, line := range block {
		if at >= 0 && at+i < len(t.lines) && t.lines[at+i] != line {
			return advice.Errorf(next, "hunk %d does not match the file: it expects %.120q at line %d, which is %.120q", number, line, at+i+1, t.lines[at+i])
		}
	}
	return advice.Errorf(next, "hunk %d does not match the file, which has %d lines: it starts with %.120q", number, len(t.lines), block[0])
}

func (t *target) apply(splices []splice) (string, error) {
	slices.SortStableFunc(splices, func(a, b splice) int {
		return slices.Compare([]int{a.start, a.end}, []int{b.start, b.end})
	})
	var out strings.Builder
	last := splice{}
	for _, s := range splices {
		if s.start < last.end {
			return "", advice.Errorf("join them into one", "hunks %d and %d overlap", last.number, s.number)
		}
		fmt.Fprint(&out, t.text[last.end:s.start], s.text)
		last = s
	}
	return Normalise(out.String() + t.text[last.end:]), nil
}
