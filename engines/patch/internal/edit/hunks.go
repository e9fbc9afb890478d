package edit

import (
	"strings"

	"glovebox/engines/internal/advice"
)

// Hunk replaces Target, which stands at or near the lines Start to End, counted from 1 in
// the file as it is. With a nil Target it replaces those lines whatever they hold.
type Hunk struct {
	Start, End  int
	Target      *string
	Replacement string
}

// Hunks applies hunks to text.
func Hunks(text string, hunks []Hunk) (string, error) {
	t := newTarget(text)
	splices := make([]splice, len(hunks))
	for i, h := range hunks {
		var err error
		if h.Target == nil || *h.Target == "" {
			splices[i], err = t.byNumber(i+1, h)
		} else {
			splices[i], err = t.byContent(i+1, h)
		}
		if err != nil {
			return "", err
		}
	}
	return t.apply(splices)
}

// byNumber inserts before Start if the range is empty.
func (t *target) byNumber(number int, h Hunk) (splice, error) {
	first, end := max(h.Start-1, 0), max(h.End, h.Start-1)
	if first == len(t.lines) && end <= first+1 { // at the end of the file
		end = first
	}
	if end > len(t.lines) || h.Start == 0 && len(t.lines) > 0 {
		return splice{}, advice.Errorf("give target_content, or lines within the file", "hunk %d names lines %d to %d; the file has %d", number, h.Start, h.End, len(t.lines))
	}
	s := splice{t.starts[first], t.starts[end], Normalise(h.Replacement), number}
	if h.Target != nil && strings.TrimSpace(t.text[s.start:s.end]) != "" {
		return splice{}, advice.Errorf("copy those lines into target_content; or, to insert before start_line, leave end_line out",
			"hunk %d has an empty target_content, but lines %d to %d are not empty", number, h.Start, h.End)
	}
	return s, nil
}

// byContent takes the target as whole lines if it can, and otherwise as a piece of text.
func (t *target) byContent(number int, h Hunk) (splice, error) {
	block, piece := lines(Normalise(*h.Target)), strings.ReplaceAll(*h.Target, "\r\n", "\n")
	from, to := 0, len(t.text)
	if h.Start >= 1 && h.Start <= len(t.lines) {
		from, to = t.starts[h.Start-1], t.starts[min(max(h.End, h.Start), len(t.lines))]
	}
	stated := h.Start - 1
	if i := strings.Index(t.text[from:to], piece); h.Start >= 1 && i >= 0 && i == strings.LastIndex(t.text[from:to], piece) {
		stated = t.lineAt(from+i) - 1
		if !t.isWholeLines(from+i, piece) {
			return t.piece(number, from+i, piece, h), nil
		}
	}
	at, err := t.locate(number, block, stated)
	if err == nil {
		return splice{t.starts[at], t.starts[at+len(block)], Normalise(h.Replacement), number}, nil
	}
	switch first, last := strings.Index(t.text, piece), strings.LastIndex(t.text, piece); {
	case first < 0:
		return splice{}, err
	case first != last:
		return splice{}, ambiguous(number, t.lineAt(first), t.lineAt(last))
	default:
		return t.piece(number, first, piece, h), nil
	}
}

func (t *target) piece(number, offset int, piece string, h Hunk) splice {
	text := strings.ReplaceAll(h.Replacement, "\r\n", "\n")
	if strings.HasSuffix(piece, "\n") {
		text = strings.TrimSuffix(text, "\n") + "\n"
	}
	return splice{offset, offset + len(piece), text, number}
}

func (t *target) isWholeLines(offset int, piece string) bool {
	return (offset == 0 || t.text[offset-1] == '\n') && (strings.HasSuffix(piece, "\n") || t.text[offset+len(piece)] == '\n')
}

// lineAt counts from 1.
func (t *target) lineAt(offset int) int { return strings.Count(t.text[:offset], "\n") + 1 }
