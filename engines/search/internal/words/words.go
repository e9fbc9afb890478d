// Package words splits code and queries into the same lower-case words.
package words

import (
	"iter"
	"strings"
	"unicode"
	"unicode/utf8"
)

// longest bounds an identifier. A longer one is data, such as base64.
const longest = 100

// Identifiers yields each run of letters, digits and underscores.
func Identifiers(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for id := range strings.FieldsFuncSeq(text, func(r rune) bool {
			return r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r) && !unicode.IsMark(r)
		}) {
			if len(id) <= longest && !yield(id) {
				return
			}
		}
	}
}

// Split appends the words of an identifier: parseHTTPHeader_v2 has parse, http, header and v2.
func Split(words []string, id string) []string {
	start, previous := 0, '_'
	cut := func(end, next int) {
		if end > start {
			words = append(words, strings.ToLower(id[start:end]))
		}
		start = next
	}
	for i, r := range id {
		if r == '_' {
			cut(i, i+1)
		} else if unicode.IsUpper(r) {
			rest := id[i+utf8.RuneLen(r):]
			// The last capital of a run starts a word, unless it is followed by a plural's s alone.
			if next, _ := utf8.DecodeRuneInString(rest); !unicode.IsUpper(previous) || unicode.IsLower(next) && rest != "s" {
				cut(i, i)
			}
		}
		previous = r
	}
	cut(len(id), 0)
	return words
}

// Of returns the words of a text.
func Of(text string) (words []string) {
	for id := range Identifiers(text) {
		words = Split(words, id)
	}
	return words
}

// Key is what all the spellings of a name share: LRUCache and lru_cache have lrucache.
func Key(name string) string { return strings.Join(Of(name), "") }

// Terms returns what a text is found by, with spaces between: the words of each distinct
// identifier, and the [Key] of one that has several.
func Terms(text string) string {
	var b strings.Builder
	var parts []string
	seen := map[string]struct{}{}
	for id := range Identifiers(text) {
		if _, again := seen[id]; again {
			continue
		}
		seen[id] = struct{}{}
		if parts = Split(parts[:0], id); len(parts) > 1 {
			parts = append(parts, strings.Join(parts, ""))
		}
		for _, part := range parts {
			b.WriteString(part)
			b.WriteByte(' ')
		}
	}
	return b.String()
}
