package secrets

import (
	"slices"
	"strings"
	"unicode"
)

// Variable returns an environment variable's value, masked wholly if its name or its look is
// that of a secret, and otherwise as [Text] masks.
func Variable(name, value string, known ...string) string {
	words := strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return !unicode.IsLetter(r) })
	named := IsName(name) || slices.ContainsFunc(words, func(word string) bool {
		return strings.HasSuffix(word, "key") || word == "pwd" && len(words) > 1 ||
			slices.Contains([]string{"keys", "auth", "authorization", "creds", "cookie", "dsn", "salt", "pat", "pw", "private", "signature", "webhook"}, word)
	})
	if value != "" && (named || slices.ContainsFunc(strings.FieldsFunc(value, separatesWords), looksRandom)) {
		return Masked
	}
	return Text(value, known...)
}

func separatesWords(r rune) bool { return strings.ContainsRune(" /:;,.=&?@", r) }

// looksRandom takes a long word that keeps changing between digits, capitals and small letters.
func looksRandom(word string) bool {
	const shortest, capital, small = 16, 1, 2
	changes, last := 0, 0
	for _, r := range word {
		class := slices.Index([]bool{unicode.IsDigit(r), unicode.IsUpper(r), unicode.IsLower(r)}, true)
		if class >= 0 && class != last && (last != capital || class != small) { // which is only how words are written
			changes++
		}
		last = class
	}
	return len(word) >= shortest && 4*changes > len(word)
}
