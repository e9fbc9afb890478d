package diagnose

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"glovebox/engines/internal/advice"
)

// r2Commands analyse, search, seek and print. Each may also end in j (JSON) or q (quiet).
// They are listed whole, because in r2 one more letter can make a command that writes.
const r2Commands = `aa aaa aac aar aap af afl afll afi afb afv afx agf ao axt axf
	i iI ia ie iee iE ih iH ii il im iM ir iR is iS iSS iz izz izzz ic iC it iV
	pd pdf pdr pdc pds pdsf pdb pD pi pif pI px pxw pxq pxr pxa p8 ps psz psw psW ph
	s f fs / /i /w /x`

// r2Form is a command, plain arguments, an address and a filter. It has no room for r2's
// pipes, redirections, quotes, substitutions, iterators or temporary settings.
var r2Form = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^([a-zA-Z8/]+)((?: +[\w.+-]+)*)(?: *@ *[\w.+-]+)?(?: *~[!+]?\w[\w.,]*)?$`)
})

// r2Options joins the words that are not options into a script, and checks each command.
func r2Options(options, words []string) ([]string, error) {
	var script strings.Builder
	for i, word := range words {
		head := word[:strings.IndexAny(word+" ", " ;@~")]
		if i > 0 && words[i-1] != "@" && r2Allows(head) {
			script.WriteString(";")
		}
		script.WriteString(" " + word)
	}
	var commands []string
	for _, command := range strings.FieldsFunc(script.String(), func(r rune) bool { return r == ';' || r == '\n' }) {
		if command = strings.TrimSpace(command); command == "" || command == "q" {
			continue
		}
		// With an argument, f makes a flag instead of listing them.
		if m := r2Form().FindStringSubmatch(command); m == nil || !r2Allows(m[1]) || m[1] == "f" && m[2] != "" {
			return nil, advice.Errorf("write COMMAND [ARGUMENTS] [@ ADDRESS] [~WORD], with ; between commands, and j or q after one for JSON or less; the commands are "+
				strings.Join(strings.Fields(r2Commands), " "), "r2 is allowed only to analyse and print, which %.80q is not known to do", command)
		}
		commands = append(commands, command)
	}
	if len(commands) == 0 {
		commands = []string{"iI", "iS", "ii"}
	}
	// r2's own sandbox, which cannot be left again, comes on once the file is open.
	return append(options, "-c", "e cfg.sandbox=true", "-c", strings.Join(commands, "; ")), nil
}

func r2Allows(name string) bool {
	return slices.ContainsFunc(strings.Fields(r2Commands), func(c string) bool { return name == c || name == c+"j" || name == c+"q" })
}
