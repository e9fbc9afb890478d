package report

import (
	"strings"
)

var (
	cargoResult = pattern(`(?m)^test (.+) \.\.\. (ok|FAILED|ignored)\b`)
	cargoOutput = pattern(`(?m)^---- (.+) stdout ----$`)
	cargoPanic  = pattern(`panicked at (?:'.*', )?([^\s:]+):(\d+):\d+:?`)
	cargoError  = pattern(`(?m)^(error(?:\[E\d+\])?: .*)\n *--> ([^\s:]+):(\d+)`)
)

// Cargo reads the text of `cargo test`. Top is the folder that the compiler's names start at.
func Cargo(o Output, top string) (r Report) {
	for _, m := range cargoError().FindAllStringSubmatch(o.Stderr, -1) {
		f := Failure{Test: "build", Message: clip(m[1]), Unloaded: true}
		o.locate(&f, top, [][]string{m[1:]})
		r.Failures = append(r.Failures, f)
	}
	printed := map[string]string{}
	blocks := cargoOutput().Split(o.Stdout, -1)
	for i, m := range cargoOutput().FindAllStringSubmatch(o.Stdout, -1) {
		printed[m[1]], _, _ = strings.Cut(blocks[i+1], "\nfailures:\n")
	}
	for _, m := range cargoResult().FindAllStringSubmatch(o.Stdout, -1) {
		switch m[2] {
		case "ok":
			r.Passed++
		case "ignored":
			r.Skipped++
		default:
			f := Failure{Test: strings.TrimSuffix(m[1], " - should panic")}
			text, _, _ := strings.Cut(printed[f.Test], "\nnote: run with")
			o.locate(&f, top, cargoPanic().FindAllStringSubmatch(text, 1))
			if at := cargoPanic().FindStringIndex(text); at != nil && text[at[1]-1] == ':' {
				text = text[at[1]:]
			}
			f.Message = clip(text)
			r.Failures = append(r.Failures, f)
		}
	}
	return r
}
