// Package secrets keeps passwords, keys and tokens out of what Glovebox records.
package secrets

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// Masked stands where a secret was.
const Masked = "[masked]"

// longestRecorded bounds one string in a record. Longer ones are file contents,
// which may hold secrets of no known shape, so only their hash is kept.
const longestRecorded = 4096

// shapes match secrets by their look. The groups are context, and are kept.
var shapes = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)(` +
		`\b(?:bearer|basic) +|` +
		`(?:passw(?:or)?d|secret|token|api[_-]?key|access[_-]?key)\w*["']? *[=:] *["']?` +
		`)[^\s"'@&]+` +
		`|(://[^/\s:@]*:)[^\s"'@]+(@)` + // a password in a URL, which a port is not
		`|(?-i:\b(?:(?:AKIA|ASIA)[A-Z0-9]{16}|(?:gb[ct]_|gh[pousr]_|github_pat_|glpat-|xox[abprs]-|sk-|[sr]k_live_|AIza)[\w-]{16,}` +
		`|eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*))` +
		`|(?s:-----BEGIN [A-Z ]*PRIVATE KEY.*)`)
})

// IsName reports whether a parameter or variable of this name holds a secret.
func IsName(name string) bool {
	name = strings.NewReplacer("-", "", "_", "").Replace(strings.ToLower(name))
	return slices.ContainsFunc([]string{"pass", "secret", "token", "apikey", "credential", "privatekey"},
		func(word string) bool { return strings.Contains(name, word) })
}

// Text masks the known values in s, and whatever has the look of a secret.
func Text(s string, known ...string) string {
	const shortest = 4 // masking "a" would shred the text and hide nothing
	for _, secret := range known {
		if len(secret) >= shortest {
			s = strings.ReplaceAll(s, secret, Masked)
		}
	}
	var masked []byte
	end := 0
	for _, m := range shapes().FindAllStringSubmatchIndex(s, -1) {
		if !isEvidence(s[:m[0]], s[m[0]:m[1]]) {
			masked, end = shapes().ExpandString(append(masked, s[end:m[0]]...), "${1}${2}"+Masked+"${3}", s, m), m[1]
		}
	}
	return string(masked) + s[end:]
}

// isEvidence spares what only looks like a secret: sudo's NOPASSWD: and /etc/passwd:3.
func isEvidence(before, match string) bool {
	return strings.HasPrefix(match, "PASSWD") && strings.HasSuffix(before, "NO") || strings.HasSuffix(before, "/etc/")
}

// JSON returns doc fit for a record, and the values that it masked by name. What is
// not JSON at all is recorded by its hash.
func JSON(doc []byte, known ...string) (json.RawMessage, []string) {
	m := masker{known: known}
	var tree any
	dec := json.NewDecoder(bytes.NewReader(doc))
	dec.UseNumber()
	if !json.Valid(doc) || dec.Decode(&tree) != nil {
		tree = digest(string(doc))
	} else {
		tree = m.mask(tree)
	}
	out, err := json.Marshal(tree)
	if err != nil || len(out) > 16*longestRecorded {
		out = fmt.Appendf(nil, "%q", digest(string(doc)))
	}
	return out, m.found
}

type masker struct{ known, found []string }

func (m *masker) mask(node any) any {
	switch v := node.(type) {
	case string:
		if len(v) > longestRecorded {
			return digest(v)
		}
		return Text(v, m.known...)
	case []any:
		for i := range v {
			v[i] = m.mask(v[i])
		}
	case map[string]any:
		for key, child := range v {
			if IsName(key) && child != nil && child != "" {
				m.found = append(m.found, fmt.Sprint(child))
				v[key] = Masked
			} else {
				v[key] = m.mask(child)
			}
		}
	}
	return node
}

func digest(s string) string {
	return fmt.Sprintf("[%d bytes, sha256:%x]", len(s), sha256.Sum256([]byte(s)))
}
