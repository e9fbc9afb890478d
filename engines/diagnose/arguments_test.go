package diagnose

import (
	"slices"
	"strings"
	"testing"

	"glovebox/internal/hint"
)

func TestArgumentsAsPeopleWriteThem(t *testing.T) {
	const r2 = "-c|e cfg.sandbox=true|-c|"
	for call, want := range map[string]string{
		"readelf":                              "-h|-l|-S|-d",
		"readelf|-W":                           "-W|-h|-l|-S|-d",
		"readelf| -h -S ":                      "-h|-S",
		"readelf|-hSx.text|-wi":                "-h|-S|-x|.text|-wi",
		"readelf|--debug-dump=info|--demangle": "--debug-dump=info|--demangle",
		"strings|-n8|--radix=x|-e|l|":          "-n|8|--radix|x|-e|l",
		"objdump|-d -M intel -EB":              "-d|-M|intel|-EB",
		"objdump|-b binary -m i386:x86-64 -D":  "-b|binary|-m|i386:x86-64|-D",
		"baksmali|--classes 'La/B;,La/C;'":     "--classes|La/B;,La/C;",
		"radare2":                              r2 + "iI; iS; ii",
		"r2|-q -c 'aa; pdf @ sym.main; q'":     "-q|" + r2 + "aa; pdf @ sym.main",
		"r2|aaa|aflj|pd 10 @ entry0|iz~http":   r2 + "aaa; aflj; pd 10 @ entry0; iz~http",
		"r2|-c aa; px 16 @ 0x40":               r2 + "aa; px 16 @ 0x40",
	} {
		words := strings.Split(call, "|")
		c, err := Parse(words[0], words[1:])
		if err != nil {
			t.Errorf("%s: %v", call, err)
		} else if got := strings.Join(c.options, "|"); got != want {
			t.Errorf("%s: got %s, want %s", call, got, want)
		}
	}
}

func TestRefusalsSayWhatIsAllowed(t *testing.T) {
	for tool, refused := range map[string][]string{
		"strings":  {"@more", "other-file", "-n @more", "-n", "--", "-", "-a-", "-a 'open", "--bytes=", strings.Repeat("-a ", 100), strings.Repeat("a", 5000)},
		"objdump":  {"--plugin=x.so", "--plug x", "-S", "-dS", "--disassemble=@more", "--dwarf[=]"},
		"file":     {"-f list", "-m magic", "-C"},
		"yara":     {"--scan-list", "-x m=file", "-C"},
		"baksmali": {"-o /tmp", "--classes @more"},
		"jadx":     {"-d /tmp", "--plugins x"},
		"r2": {"-d", "-w", "-i script", "-e cfg.sandbox=false", "-c !true", "-cq!", "!true", "i | cat", "i > out", ". script", "wx 00", "oo+", "ood", "dc", "#!pipe x",
			"px `i`", "px $(i)", `"i"`, "i @@ sym", "px @f:file", "i~..", "e cfg.sandbox=false", "i\n!true", "i\r!true", "i && !true", "o file", "f name", "pf.x", "=h", "/c x"},
	} {
		for _, args := range refused {
			if _, err := Parse(tool, []string{args}); err == nil || hint.From(err) == "" {
				t.Errorf("%s %.40q: got %v", tool, args, err)
			}
		}
	}
}

// FuzzArguments holds that no argument reaches a tool as a file of options, nor r2 as a metacharacter.
func FuzzArguments(f *testing.F) {
	f.Add("-hSx .text", "-c 'aa; pdf @ main~call'")
	f.Fuzz(func(t *testing.T, a, b string) {
		for _, tool := range Tools() {
			c, err := Parse(tool, []string{a, b})
			if err == nil && slices.ContainsFunc(c.options, func(o string) bool {
				return o[0] == '@' || tool == "r2" && strings.HasPrefix(o, "!") || strings.ContainsAny(o, "|`\"'#&\r\n\x00")
			}) {
				t.Errorf("%s got %q", tool, c.options)
			}
		}
	})
}
