package search

import (
	"fmt"
	"slices"
	"strings"

	"glovebox/engines/internal/sources"
	"glovebox/engines/search/internal/chunk"
	"glovebox/engines/search/internal/words"
)

// fillText gives each result the text of the mode. It has its signature to start with.
func (t Tree) fillText(results []Result, q query, mode Mode) {
	files := map[string][]string{}
	for i := range results {
		r := &results[i]
		brief := mode == Skeleton || mode == Compact
		if brief && r.Kind != chunk.Text {
			if mode == Compact {
				r.Text, _, _ = strings.Cut(r.Text, "\n")
			}
			continue
		}
		if files[r.Path] == nil {
			data, _ := sources.Read(t.FS, r.Path) // one that has just gone has no text
			files[r.Path] = strings.Split(strings.ReplaceAll(sources.Decode(data), "\r\n", "\n"), "\n")
		}
		all := files[r.Path]
		if lines := all[min(max(r.StartLine-1, 0), len(all)):min(max(r.EndLine, r.StartLine, 0), len(all))]; brief {
			r.Text = q.bestLine(lines)
		} else {
			r.Text, r.Truncated = excerpt(lines)
		}
	}
}

// excerpt keeps a large class from filling a reply.
func excerpt(lines []string) (text string, cut bool) {
	const mostLines, mostBytes = 120, 8 << 10
	text = strings.Join(lines[:min(len(lines), mostLines)], "\n")
	return strings.ToValidUTF8(text[:min(len(text), mostBytes)], ""), len(lines) > mostLines || len(text) > mostBytes
}

// bestLine stands in for the signature that a window lacks.
func (q query) bestLine(lines []string) string {
	best, most := "", -1
	for _, line := range lines {
		in := strings.Fields(words.Terms(line))
		if n := len(slices.DeleteFunc(slices.Clone(q.terms), func(term string) bool { return !slices.Contains(in, term) })); n > most {
			best, most = line, n
		}
	}
	return fmt.Sprintf("%.200s", strings.TrimSpace(best))
}
