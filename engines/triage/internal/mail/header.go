package mail

import (
	"bytes"
	"io"
	"mime"
	"net/url"
	"strconv"
	"strings"

	"glovebox/engines/triage/internal/sample"
)

const (
	maxFields = 2000
	maxValue  = 64 << 10
)

type field struct{ name, value string } // the name is in lower case

type header []field

// readHeader returns the fields and the body. A stray line among the fields is skipped,
// and the blank line after them may be missing.
func readHeader(b []byte) (h header, body []byte) {
	for len(b) > 0 && len(h) < maxFields {
		line, rest := cutLine(b)
		if len(line) == 0 {
			return h, rest
		}
		name, value, ok := cutField(line)
		if next, _ := cutLine(rest); !ok {
			if _, _, goesOn := cutField(next); !goesOn {
				break
			}
			b = rest
			continue
		}
		value = bytes.Clone(value)
		for len(rest) > 0 && (rest[0] == ' ' || rest[0] == '\t') {
			line, rest = cutLine(rest)
			value = append(value, line...)
		}
		h, b = append(h, field{name, string(sample.Decode(bytes.TrimSpace(value[:min(len(value), maxValue)]), ""))}), rest
	}
	return h, b
}

func cutField(line []byte) (name string, value []byte, ok bool) {
	before, value, ok := bytes.Cut(line, []byte(":"))
	before = bytes.TrimRight(before, " \t")
	if !ok || len(before) == 0 || bytes.HasPrefix(value, []byte("//")) || bytes.ContainsFunc(before, func(r rune) bool { return r <= ' ' || r > '~' || r == '<' }) {
		return "", nil, false
	}
	return strings.ToLower(string(before)), value, true
}

func (h header) all(name string) (values []string) {
	for _, f := range h {
		if f.name == name {
			values = append(values, f.value)
		}
	}
	return values
}

func (h header) get(name string) string {
	if values := h.all(name); values != nil {
		return values[0]
	}
	return ""
}

// parameters reads a field such as Content-Type: its value in lower case, and its decoded parameters.
func (h header) parameters(name string) (string, map[string]string) {
	items, raw := splitOutsideQuotes(h.get(name), ';'), map[string]string{}
	for _, item := range items[1:] {
		key, value, _ := strings.Cut(item, "=")
		if key = strings.ToLower(strings.TrimSpace(key)); raw[key] == "" {
			raw[key] = unquoteString(strings.TrimSpace(value))
		}
	}
	decoded := map[string]string{"boundary": raw["boundary"], "charset": raw["charset"]}
	for _, key := range []string{"name", "filename"} {
		decoded[key] = extended(raw, key)
	}
	value, _, _ := strings.Cut(strings.ToLower(items[0]), " ")
	return strings.Trim(value, `"`), decoded
}

// extended joins and decodes the pieces of an RFC 2231 parameter, or else decodes the plain one.
func extended(raw map[string]string, key string) string {
	var value strings.Builder
	value.WriteString(raw[key+"*"])
	escaped := value.Len() > 0 || raw[key+"*0*"] != ""
	for i := 0; ; i++ {
		numbered := key + "*" + strconv.Itoa(i)
		if n, _ := value.WriteString(raw[numbered] + raw[numbered+"*"]); n == 0 {
			break
		}
	}
	if value.Len() == 0 {
		return decodeWords(raw[key])
	}
	pieces := strings.SplitN(value.String(), "'", 3)
	text, err := url.PathUnescape(pieces[len(pieces)-1])
	if !escaped || err != nil {
		return decodeWords(value.String())
	}
	return string(sample.Decode([]byte(text), pieces[0]))
}

func splitOutsideQuotes(s string, separator byte) (items []string) {
	start, quoted := 0, false
	for i := 0; i < len(s); i++ {
		switch c := s[i]; {
		case c == '\\' && quoted:
			i++
		case c == '"':
			quoted = !quoted
		case c == separator && !quoted:
			items, start = append(items, s[start:i]), i+1
		}
	}
	return append(items, s[start:])
}

func unquoteString(s string) string {
	if inner, quoted := strings.CutPrefix(s, `"`); quoted {
		return strings.NewReplacer(`\"`, `"`, `\\`, `\`).Replace(strings.TrimSuffix(inner, `"`))
	}
	return s
}

// decodeWords undoes the encoded words of RFC 2047.
func decodeWords(s string) string {
	decoder := mime.WordDecoder{CharsetReader: func(charset string, r io.Reader) (io.Reader, error) {
		b, err := io.ReadAll(r)
		return bytes.NewReader(sample.Decode(b, charset)), err
	}}
	if decoded, err := decoder.DecodeHeader(s); err == nil {
		s = decoded
	}
	return sample.Clip(s, sample.MaxName)
}
