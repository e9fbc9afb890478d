package rule

import (
	"encoding/base64"
	"encoding/binary"
	"errors"
	"regexp"
	"slices"
	"strings"
	"unicode/utf16"
)

// Stand-ins for the wildcards, once escapes are resolved. They are not characters.
const (
	anyRun = "\ufdd0"
	anyOne = "\ufdd1"
)

func (m modifiers) compileText(name, value string) (node, error) {
	patterns := []string{strings.NewReplacer(`\\`, `\`, `\*`, `*`, `\?`, `?`, `*`, anyRun, `?`, anyOne).Replace(value)}
	for _, modifier := range m {
		if !slices.Contains(encodings, modifier) {
			continue
		}
		var encoded []string
		for _, p := range patterns {
			if modifier != "windash" && strings.ContainsAny(p, anyRun+anyOne) {
				return nil, errors.New("a value with a wildcard cannot be encoded")
			}
			encoded = append(encoded, encode(modifier, p)...)
		}
		if patterns = encoded; len(patterns) > 1000 {
			return nil, errors.New("it has too many variants")
		}
	}
	var either anyOf
	for _, p := range patterns {
		if m.has("contains", "endswith") {
			p = anyRun + p
		}
		if m.has("contains", "startswith") {
			p += anyRun
		}
		either = append(either, wildcardTest(name, p, m.has("cased")))
	}
	return either, nil
}

// encode returns the forms that s can take under an encoding modifier.
func encode(modifier, s string) []string {
	switch modifier {
	case "base64":
		return []string{base64.StdEncoding.EncodeToString([]byte(s))}
	case "base64offset": // at each alignment, the characters that depend on s alone
		var forms []string
		for shift := range 3 {
			whole := base64.RawStdEncoding.EncodeToString([]byte(strings.Repeat(" ", shift) + s))
			start := (shift*8 + 5) / 6
			forms = append(forms, whole[start:max((shift+len(s))*8/6, start)])
		}
		return forms
	case "windash":
		return dashes(s)
	}
	var order binary.AppendByteOrder = binary.LittleEndian
	switch modifier {
	case "utf16be":
		order = binary.BigEndian
	case "utf16":
		s = "\ufeff" + s
	}
	var wide []byte
	for _, unit := range utf16.Encode([]rune(s)) {
		wide = order.AppendUint16(wide, unit)
	}
	return []string{string(wide)}
}

// dashes gives every option in s each of the marks that Windows takes for a dash.
func dashes(s string) []string {
	const mostOptions = 4
	forms := []string{""}
	pieces := regexp.MustCompile(`\B[-/]\b`).Split(s, mostOptions+1)
	for i, piece := range pieces {
		marks := []string{"-", "/", "–", "—", "―"}
		if i == 0 {
			marks = []string{""}
		}
		var longer []string
		for _, form := range forms {
			for _, mark := range marks {
				longer = append(longer, form+mark+piece)
			}
		}
		forms = longer
	}
	return forms
}

// wildcardTest uses a regular expression only for a wildcard in mid-pattern.
func wildcardTest(name, pattern string, cased bool) *test {
	t := &test{field: name, cased: cased}
	for literal := range strings.FieldsFuncSeq(pattern, func(r rune) bool { return strings.ContainsRune(anyRun+anyOne, r) }) {
		if len(literal) > len(t.literal) {
			t.literal = strings.ToLower(literal)
		}
	}
	if !cased {
		pattern = strings.ToLower(pattern)
	}
	if core := strings.Trim(pattern, anyRun); !strings.ContainsAny(core, anyRun+anyOne) {
		related := relation(strings.HasPrefix(pattern, anyRun), strings.HasSuffix(pattern, anyRun))
		t.passes = func(v string, _ *Event) bool { return related(v, core) }
		return t
	}
	quoted := regexp.QuoteMeta(strings.ToValidUTF8(pattern, anyOne))
	re := regexp.MustCompile("(?s)^" + strings.NewReplacer(anyRun, ".*", anyOne, ".").Replace(quoted) + "$")
	t.passes = func(v string, _ *Event) bool { return (cased || strings.Contains(v, t.literal)) && re.MatchString(v) }
	return t
}

func relation(openStart, openEnd bool) func(value, part string) bool {
	switch {
	case openStart && openEnd:
		return strings.Contains
	case openStart:
		return strings.HasSuffix
	case openEnd:
		return strings.HasPrefix
	}
	return func(value, part string) bool { return value == part }
}
