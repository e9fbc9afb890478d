package persistence

import (
	"bytes"
	"slices"
)

// Edit is one changed line, with its line end. After is empty if the line was removed.
type Edit struct {
	Line   int    `json:"line"`
	Before []byte `json:"before"`
	After  []byte `json:"after,omitempty"`
}

// without takes every copy of the entry out of content, since a second would go on working.
func without(content []byte, kind Kind, text string) (edits []Edit, rest []byte) {
	number := 0
	for line := range bytes.Lines(content) {
		number++
		after := line
		if kind == Word {
			after = withoutWord(line, text)
		} else if string(bytes.TrimSuffix(line, []byte("\n"))) == text {
			after = nil
		}
		if !bytes.Equal(after, line) {
			edits = append(edits, Edit{number, line, after})
		}
		rest = append(rest, after...)
	}
	return edits, rest
}

func withoutWord(line []byte, word string) []byte {
	list, comment, _ := bytes.Cut(line, []byte("#"))
	words := bytes.FieldsFunc(list, func(r rune) bool { return r <= ' ' || r == ':' })
	kept := slices.DeleteFunc(slices.Clone(words), func(w []byte) bool { return string(w) == word })
	if len(kept) == len(words) {
		return line
	}
	if comment = bytes.TrimSpace(comment); len(comment) > 0 {
		kept = append(kept, append([]byte("# "), comment...))
	}
	if len(kept) == 0 {
		return nil
	}
	return append(bytes.Join(kept, []byte(" ")), '\n')
}

// with undoes the edits. On content that has not changed since, it gives the original.
func with(content []byte, edits []Edit) []byte {
	lines := slices.Collect(bytes.Lines(content))
	index := func(line []byte) int {
		return slices.IndexFunc(lines, func(l []byte) bool { return bytes.Equal(l, line) })
	}
	if !slices.ContainsFunc(edits, func(e Edit) bool { return index(e.Before) < 0 }) {
		return content // the entry has come back by itself
	}
	for _, e := range edits {
		if i := index(e.After); i >= 0 {
			lines[i] = e.Before
		} else {
			lines = slices.Insert(lines, min(max(e.Line-1, 0), len(lines)), e.Before)
		}
	}
	var whole []byte
	for i, line := range lines {
		if whole = append(whole, line...); i < len(lines)-1 && !bytes.HasSuffix(line, []byte("\n")) {
			whole = append(whole, '\n')
		}
	}
	return whole
}
