package lexical

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"glovebox/engines/internal/syntax"
)

// Secret is a literal that holds a credential.
type Secret struct {
	Line  int
	What  string // the name that it is given, or its kind
	Value string // as written
}

// shapes are the credentials that tell themselves. Each has a text that is quick to look for.
var shapes = sync.OnceValue(func() []shape {
	return []shape{
		{"an AWS access key", "IA", regexp.MustCompile(`\b((?:AKIA|ASIA)[A-Z0-9]{16})\b`)},
		{"a GitHub token", "_", regexp.MustCompile(`\b(gh[pousr]_[A-Za-z0-9]{30,}|github_pat_\w{40,})`)},
		{"a Stripe key", "k_live_", regexp.MustCompile(`\b([sr]k_live_\w{16,})`)},
		{"a GitLab token", "glpat-", regexp.MustCompile(`(glpat-[\w-]{20,})`)},
		{"a Slack token", "xox", regexp.MustCompile(`\b(xox[abprs]-\d[\w-]{16,})`)},
		{"a Google API key", "AIza", regexp.MustCompile(`\b(AIza[\w-]{35})`)},
		{"an API key", "sk-", regexp.MustCompile(`\b(sk-(?:[a-z]+\d*-){0,2}[A-Za-z0-9_]{32}[\w-]*)`)},
		{"a private key", "PRIVATE KEY-----", regexp.MustCompile(`(?s)BEGIN [A-Z ]*PRIVATE KEY-----(.*[A-Za-z0-9+/]{40}.*)`)},
		{"a password in a URL", "@", regexp.MustCompile(`^\w[\w+:]*://[^/\s:@]+:([^/\s:@{}$%<]{6,})@`)},
	}
})

type shape struct {
	what, clue string
	pattern    *regexp.Regexp
}

func (r *reader) literal(n, parent *syntax.Node, text string) {
	const shortest = 6
	text = strings.Trim(text[max(strings.IndexAny(text, "\"'`"), 0):], "\"'`")
	if len(text) < shortest {
		return
	}
	for _, s := range shapes() {
		if len(text) < 20 || !strings.Contains(text, s.clue) {
			continue
		}
		if m := s.pattern.FindStringSubmatch(text); m != nil && (len(m[1]) > 100 || !isPlaceholder(m[1])) {
			r.Secrets = append(r.Secrets, Secret{n.Line(), s.what, m[1]})
			return
		}
	}
	if name := nameFor(n, parent); name != "" && looksSecret(name, text) {
		r.Secrets = append(r.Secrets, Secret{n.Line(), "the value of " + name, text})
	}
}

// nameFor returns the last word of what a literal is assigned to or compared with, or "".
func nameFor(n, parent *syntax.Node) string {
	target := parent.Nth(0)
	switch parent.Kind() {
	case "comparison_operator", "binary_expression":
		if parent.OfKind("==") == nil && parent.OfKind("===") == nil && parent.OfKind("!=") == nil && parent.OfKind("!==") == nil {
			return ""
		}
	case "let_declaration":
		target = parent.Child("pattern")
	case "const_item", "static_item", "public_field_definition":
		target = parent.Child("name")
	case "assignment", "assignment_expression", "assignment_statement", "short_var_declaration", "var_spec", "const_spec",
		"variable_declarator", "init_declarator", "preproc_def", "keyword_argument", "default_parameter", "pair", "keyed_element",
		"field_definition", "field_initializer":
	default:
		return ""
	}
	if target.End() > n.Start() {
		return ""
	}
	isWord := func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) || r == '_' || r == '-' }
	name := strings.TrimRightFunc(target.Text(), func(r rune) bool { return !isWord(r) })
	return name[strings.LastIndexFunc(name, func(r rune) bool { return !isWord(r) && r < unicode.MaxASCII })+1:]
}

// looksSecret judges a value by its name. A password may be any word, while a key or a token
// must look random, since parsers and maps have those too.
func looksSecret(name, text string) bool {
	name = letters(name)
	endsIn := func(words ...string) bool {
		return slices.ContainsFunc(words, func(w string) bool { return strings.HasSuffix(name, w) })
	}
	switch {
	case endsIn("password", "passwd", "pwd", "passphrase", "secret", "secretkey", "dbpass", "apikey"):
		return !isPlaceholder(text) && !isLabel(text, name)
	case endsIn("token", "privatekey", "accesskey", "authkey", "signingkey", "encryptionkey", "jwtkey", "credential", "credentials"):
		const long = 16
		return len(text) >= long && !isPlaceholder(text) && !isLabel(text, name) && strings.ContainsFunc(text, unicode.IsDigit)
	}
	return false
}

func letters(s string) string {
	return strings.Map(func(r rune) rune {
		if !unicode.IsLetter(r) {
			return -1
		}
		return unicode.ToLower(r)
	}, s)
}

// isPlaceholder reports whether a text stands for a secret, or talks of one, without being one.
func isPlaceholder(text string) bool {
	lower := strings.ToLower(text)
	return strings.ContainsAny(text, " \n<{") || strings.ContainsAny(text[:1], "/$%^.") || strings.Trim(lower, lower[:1]) == "" ||
		slices.Contains([]string{"password", "secret"}, lower) ||
		slices.ContainsFunc([]string{"your", "example", "placeholder", "xxxx", "redacted", "://"}, func(w string) bool { return strings.Contains(lower, w) })
}

// isLabel reports whether a text names a secret, as a variable of the environment or a field does.
func isLabel(text, name string) bool {
	if strings.ContainsFunc(text, unicode.IsDigit) {
		return false
	}
	word := letters(text)
	return word == "" || strings.Contains(name, word) || strings.HasSuffix(word, name) && !strings.Contains(name, "secret") ||
		text == strings.ToUpper(text) && strings.Contains(text, "_") || strings.Contains(text, ".")
}
