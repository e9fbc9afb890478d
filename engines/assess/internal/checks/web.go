package checks

import (
	"path"
	"regexp"
	"strings"
	"sync"

	"glovebox/engines/assess/internal/command"
	"glovebox/engines/assess/internal/host"
)

const (
	evaluator = `(?i)(?:^|[^\w>:$])(?:eval|assert|system|exec|passthru|shell_exec|popen|proc_open|pcntl_exec)\s*\(\s*`
	request   = `(?:\$_(?:GET|POST|REQUEST|COOKIE)\b|\$_SERVER\[.HTTP_|file_get_contents\(.php://input)`
	unwrapped = `(?:@?(?:base64_decode|gzinflate|gzuncompress|str_rot13|strrev|stripslashes|urldecode|trim|hex2bin)\s*\(\s*)`
)

var (
	evaluatesRequest = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(evaluator + unwrapped + `*@?` + request + `|` + evaluator + `@?(?:base64_decode|gzinflate|gzuncompress|str_rot13)\s*\(` +
			`|\$_(?:GET|POST|REQUEST)\[[^\]]*\]\s*\(|` + "`\\$_(?:GET|POST|REQUEST)" + `|(?:\.exec|ProcessBuilder)\s*\([^;]*request\.getParameter`)
	})
	takesRequest = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(\$?\w+)\s*=\s*` + unwrapped + `*@?(?:` + request + `|request\.getParameter)`)
	})
	evaluatesVariable = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(evaluator + unwrapped + `*(\$?\w+)`) })
)

var webShells = Check{
	Name: "web_shells", Title: "Web shells",
	Wants: func(_ *Env, f *host.File) bool {
		script := oneOf(strings.ToLower(path.Ext(f.Path)), ".php", ".phtml", ".php5", ".php7", ".phar", ".jsp", ".jspx")
		return script && f.Regular() && containsAny(f.Path, "/www/", "/srv/", "/html/", "/htdocs/", "/public_html/", "/webapps/", "/wordpress/", "/public/", "/wwwroot/")
	},
	Run: func(p *Pass) {
		for _, f := range p.Files {
			text := p.read(f.Path)
			if number, line := evaluates(text); number > 0 && p.standing(f.Path) != pristine {
				p.add(high, "T1505.003", "A web script runs what a request sends it, or what it decodes").program(f.Path).at(f.Path, number).shows("%s", line).when(f.Modified)
			} else if command.Upload(f.Path) && (path.Base(f.Path) != "index.php" || len(text) > 100) && !strings.Contains(f.Path, "/vendor/") {
				p.add(medium, "T1505.003", "A script lies in a folder for uploads").program(f.Path).shows("%d bytes", f.Size).keyed("").when(f.Modified)
			}
		}
	},
}

// evaluates finds a line that hands request input to an evaluator, directly or through one variable.
func evaluates(text string) (number int, line string) {
	tainted := map[string]bool{}
	for line := range strings.Lines(text) {
		number++
		lower := strings.ToLower(line)
		fromRequest := containsAny(lower, "$_", "php://input", "getparameter")
		if fromRequest {
			for _, m := range takesRequest().FindAllStringSubmatch(line, -1) {
				tainted[m[1]] = true
			}
		}
		if trimmed := strings.TrimSpace(line); hasAnyPrefix(trimmed, "//", "*") || !fromRequest && !containsAny(lower, "eval", "assert", "system", "exec", "passthru", "open") {
			continue
		}
		if m := evaluatesVariable().FindStringSubmatch(line); m != nil && tainted[m[1]] || evaluatesRequest().MatchString(line) {
			return number, strings.TrimSpace(line)
		}
	}
	return 0, ""
}
