package edit

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"glovebox/engines/internal/advice"
)

// diffHunk is one @@ section. Its counts are not kept, since agents get them wrong.
type diffHunk struct {
	line  int      // the stated first line, from 1, or -1
	empty bool     // the header says that it has no old lines
	body  []string // each with its sign
}

// Unified applies a diff of the file name to d, and says whether the last line then has no end.
func Unified(d *Document, name, diff string) (text string, unterminated bool, err error) {
	hunks, err := parse(name, lines(Normalise(strings.TrimPrefix(diff, "\ufeff"))))
	if err != nil {
		return "", false, err
	}
	t, unterminated := newTarget(d.Text), d.Unterminated
	var splices []splice
	for i, h := range hunks {
		at, err := t.locate(i+1, h.old(), h.stated())
		if err != nil {
			return "", false, err
		}
		for j, line := range h.body {
			switch line[0] {
			case '+':
				splices = append(splices, splice{t.starts[at], t.starts[at], line[1:] + "\n", i + 1})
			case '-':
				splices = append(splices, splice{t.starts[at], t.starts[at+1], "", i + 1})
				at++
			case ' ': // the file's own line stays, whatever space ends it
				at++
			default: // "\ No newline at end of file", about the line before
				if j > 0 && at == len(t.lines) {
					unterminated = h.body[j-1][0] != '-'
				}
			}
		}
	}
	text, err = t.apply(splices)
	return text, unterminated, err
}

func (h diffHunk) old() (block []string) {
	for _, line := range h.body {
		if line[0] == ' ' || line[0] == '-' {
			block = append(block, line[1:])
		}
	}
	return block
}

// stated counts from 0. A hunk with no old lines goes after the line that it names.
func (h diffHunk) stated() int {
	if h.empty && len(h.old()) == 0 {
		return h.line
	}
	return h.line - 1
}

func parse(name string, all []string) (hunks []diffHunk, err error) {
	all = dedent(all)
	open := false
	for i := 0; i < len(all); i++ {
		switch line := all[i]; {
		case strings.HasPrefix(line, "--- ") && i+2 < len(all) && strings.HasPrefix(all[i+1], "+++ ") && (!open || strings.HasPrefix(all[i+2], "@@")):
			if err := checkHeader(name, all[i+1][len("+++ "):], len(hunks) > 0); err != nil {
				return nil, err
			}
			if i, open = i+1, !strings.HasPrefix(all[i+2], "@@"); open { // a diff with no @@ line at all
				hunks = append(hunks, diffHunk{line: -1})
			}
		case strings.HasPrefix(line, "@@"):
			h := diffHunk{line: -1, empty: strings.Contains(line, ",0 +")}
			_, _ = fmt.Sscanf(line, "@@ -%d", &h.line) // a bare @@ names no line
			hunks, open = append(hunks, h), true
		case strings.HasPrefix(line, "```"), strings.HasPrefix(line, "diff "), strings.HasPrefix(line, "*** End"), line == "-- " && i+4 > len(all):
			open = false
		case open:
			hunks[len(hunks)-1].body = append(hunks[len(hunks)-1].body, line)
		}
	}
	for i := range hunks {
		hunks[i].body = signed(hunks[i].body)
	}
	if hunks = slices.DeleteFunc(hunks, func(h diffHunk) bool { return len(h.body) == 0 }); len(hunks) == 0 {
		return nil, advice.Errorf("start each hunk with a line such as @@ -12,3 +12,4 @@, and each of its lines with a space, - or +", "the diff holds no hunk")
	}
	return hunks, nil
}

// dedent undoes the indentation of a diff that was quoted in a list or a string.
func dedent(all []string) []string {
	first := slices.IndexFunc(all, func(line string) bool { return strings.HasPrefix(strings.TrimLeft(line, " \t"), "@@") })
	if first < 0 {
		return all
	}
	indent, _, _ := strings.Cut(all[first], "@@")
	for i, line := range all {
		all[i] = strings.TrimPrefix(line, indent)
	}
	return all
}

// signed drops the blank lines and the talk that follow a hunk, and gives context that has lost
// its leading space one again.
func signed(body []string) []string {
	unsigned := func(line string) bool { return line == "" || !strings.Contains(` +-\`, line[:1]) }
	for len(body) > 0 && (unsigned(body[len(body)-1]) || strings.TrimSpace(body[len(body)-1]) == "") {
		body = body[:len(body)-1]
	}
	for i, line := range body {
		if unsigned(line) {
			body[i] = " " + line
		}
	}
	return body
}

// checkHeader keeps a diff of another file, or of several, from being half applied.
func checkHeader(name, header string, later bool) error {
	named, _, _ := strings.Cut(header, "\t")
	named = strings.Trim(strings.ReplaceAll(named, `\`, "/"), `" `)
	base := path.Base(named)
	switch {
	case named == "/dev/null":
		return advice.Errorf("a patch never deletes a file; mcp_quarantine_artifact moves one to the vault", "the diff deletes its file")
	case base == path.Base(name), !later && (path.Ext(base) != path.Ext(name) || strings.Contains(header, `\`)): // "after", x.py.new, an escaped name
		return nil
	}
	return advice.Errorf("send one diff for each file, with that file as the target", "the diff changes %.200q, and the target is %q", named, name)
}
