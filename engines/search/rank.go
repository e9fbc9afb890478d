package search

import (
	"cmp"
	"math"
	"path"
	"slices"
	"strings"

	"glovebox/engines/search/internal/chunk"
	"glovebox/engines/search/internal/index"
	"glovebox/engines/search/internal/words"
)

// query is a text as the index and the ranking need it.
type query struct {
	names []string // its identifiers, as they were typed
	words []string // theirs, without the filler
	terms []string // those, and the names that they may spell
	keys  []string // of the names that it may be asking for
}

func parse(text string) (q query) {
	const filler = " a an and are as at be by do does for from how if in into is it its of on or s that the this to what where whether which with "
	const keywords, mostWords = " class def fn func function interface struct type ", 32
	q.names = slices.Collect(words.Identifiers(text))
	if len(q.names) == 2 && strings.Contains(keywords, " "+q.names[0]+" ") {
		q.names = q.names[1:]
	}
	q.names = q.names[:min(len(q.names), mostWords)]
	for _, name := range q.names {
		if !strings.Contains(filler, " "+strings.ToLower(name)+" ") || len(q.names) < 3 {
			q.words = words.Split(q.words, name)
		}
	}
	if len(q.words) == 0 {
		q.words = words.Of(strings.Join(q.names, " "))
	}
	q.words = q.words[:min(len(q.words), mostWords)]
	q.terms = slices.Clone(q.words)
	for i := range q.words[min(len(q.words), 1):] {
		q.terms = append(q.terms, q.words[i]+q.words[i+1])
	}
	for i, name := range q.names {
		q.keys = append(q.keys, words.Key(strings.Join(q.names[i:], " ")))
		q.terms = append(q.terms, words.Key(name))
	}
	q.terms = slices.DeleteFunc(q.terms, func(term string) bool {
		return term == "" || strings.Contains(filler, " "+term+" ") && !slices.Contains(q.words, term)
	})
	slices.Sort(q.terms)
	q.terms, q.keys = slices.Compact(q.terms), slices.DeleteFunc(q.keys, func(key string) bool { return key == "" })
	return q
}

// rank returns the best hits, each with its signature as its text.
func (q query) rank(hits []index.Hit, most int) (results []Result) {
	best := math.SmallestNonzeroFloat64
	for _, h := range hits {
		best = max(best, h.Relevance)
	}
	for _, h := range hits {
		score := (h.Relevance/best + q.naming(h)) * q.standing(h)
		results = append(results, Result{Path: h.Path, Symbol: h.Symbol, Kind: h.Kind, StartLine: h.Start, EndLine: h.End,
			Score: math.Round(score*1000) / 1000, Text: h.Signature})
	}
	slices.SortFunc(results, func(a, b Result) int {
		return cmp.Or(cmp.Compare(b.Score, a.Score), cmp.Compare(a.Path, b.Path), a.StartLine-b.StartLine)
	})
	return results[:min(len(results), most)]
}

// naming is what a definition gains, beside a relevance of at most 1, by being what the query names.
func (q query) naming(h index.Hit) float64 {
	name := h.Symbol[strings.LastIndex(h.Symbol, ".")+1:]
	key := words.Key(name)
	if key == "" || !slices.Contains(q.keys, key) {
		return 0
	}
	// What stands before the name has to say where it is: its class, its file or a folder.
	before := strings.TrimSuffix(q.keys[0], key)
	place := words.Key(strings.TrimSuffix(h.Path, path.Ext(h.Path)) + " " + strings.TrimSuffix(h.Symbol, name))
	switch {
	case !strings.Contains(place, before):
		return 0
	case name == q.names[len(q.names)-1]:
		return 2.25
	}
	return 2
}

// standing puts definitions before uses, and what a project offers before its tests and insides.
func (q query) standing(h index.Hit) float64 {
	standing := 1.0
	if h.Kind == chunk.Text {
		standing *= 0.6
	}
	if h.Local || strings.HasPrefix(h.Symbol, "_") || strings.Contains(h.Symbol, "._") {
		standing *= 0.85
	}
	if (isTest(words.Of(h.Path+" "+h.Symbol)) || strings.Contains(h.Path, ".spec.")) && !isTest(q.words) {
		standing *= 0.5
	}
	return standing
}

func isTest(in []string) bool {
	return slices.ContainsFunc(in, func(word string) bool { return word == "test" || word == "tests" || word == "testdata" })
}
