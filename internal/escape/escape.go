// Package escape keeps text from a sample, a log or a user as text.
//
// Control and invisible characters are shown as escapes, not removed, because they
// are evidence.
package escape

import (
	"bytes"
	"fmt"
	"regexp"
	"strings"
	"sync"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
)

// Line makes s safe to print within one line of a terminal.
func Line(s string) string { return show(s, "") }

// Block is [Line] for text whose line breaks and tabs are layout.
func Block(s string) string { return show(s, "\n\t") }

func show(s, keep string) string {
	var b strings.Builder
	b.Grow(len(s))
	for len(s) > 0 {
		r, n := utf8.DecodeRuneInString(s)
		switch {
		case r == utf8.RuneError && n == 1:
			fmt.Fprintf(&b, `\x%02x`, s[0])
		case visible(r) || strings.ContainsRune(keep, r):
			b.WriteString(s[:n])
		case r == '\n':
			b.WriteString(`\n`)
		case r == '\r':
			b.WriteString(`\r`)
		case r == '\t':
			b.WriteString(`\t`)
		case r < utf8.RuneSelf:
			fmt.Fprintf(&b, `\x%02x`, r)
		case r <= 0xffff:
			fmt.Fprintf(&b, `\u%04x`, r)
		default:
			fmt.Fprintf(&b, `\U%08x`, r)
		}
		s = s[n:]
	}
	return b.String()
}

func visible(r rune) bool {
	if r < utf8.RuneSelf {
		return ' ' <= r && r <= '~'
	}
	const brailleBlank = 0x2800
	return unicode.IsPrint(r) && r != brailleBlank &&
		!unicode.In(r, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point)
}

// JSON rewrites the invisible characters that encoding/json leaves raw (direction
// overrides, tag characters, C1 controls) as \u escapes. The value is unchanged.
func JSON(doc []byte) []byte {
	hidden := func(r rune) bool { return r > '~' && !visible(r) }
	var out []byte
	for {
		i := bytes.IndexFunc(doc, hidden)
		if i < 0 && out == nil {
			return doc
		}
		if i < 0 {
			return append(out, doc...)
		}
		r, n := utf8.DecodeRune(doc[i:])
		out = append(out, doc[:i]...)
		for _, unit := range utf16.AppendRune(nil, r) {
			out = fmt.Appendf(out, `\u%04x`, unit)
		}
		doc = doc[i+n:]
	}
}

// Defang is [Line] for an indicator: the result is no link and no address.
func Defang(indicator string) string {
	s := Line(indicator)
	scheme, rest, isURL := strings.Cut(s, "://")
	if !isURL {
		return defangHost(s)
	}
	scheme = strings.NewReplacer("http", "hxxp", "HTTP", "HXXP", "ftp", "fxp", "FTP", "FXP").Replace(scheme)
	return defangHost(scheme) + "://" + defangHost(strings.ReplaceAll(rest, "://", "[:]//"))
}

var indicators = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)\b[a-z]+://[^\s/]+|\b\d{1,3}(\.\d{1,3}){3}\b|\b([a-z0-9-]+\.)+(com|net|org|io|ru|cn|xyz|top|info|onion|example)\b`)
})

// DefangText is [Line] for running text: URLs, IPv4 addresses and domains under the common
// endings are defanged, and file names are left as they are.
func DefangText(text string) string { return indicators().ReplaceAllStringFunc(Line(text), Defang) }

func defangHost(s string) string {
	if !strings.Contains(s, ".") && strings.Count(s, ":") > 1 { // IPv6
		return strings.Replace(s, ":", "[:]", 1)
	}
	return strings.NewReplacer(".", "[.]", "@", "[@]").Replace(s)
}

// Shell quotes word for a command line that a person will paste into a shell.
func Shell(word string) string {
	special := func(r rune) bool {
		return r >= utf8.RuneSelf || !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("_-./:=@%+,", r)
	}
	switch {
	case word != "" && !strings.ContainsFunc(word, special):
		return word
	case Line(word) == word:
		return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
	}
	var b strings.Builder
	for _, c := range []byte(word) {
		if c < ' ' || c > '~' || c == '\'' || c == '\\' {
			fmt.Fprintf(&b, `\%03o`, c)
		} else {
			b.WriteByte(c)
		}
	}
	return "$'" + b.String() + "'"
}
