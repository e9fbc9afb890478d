// Package command judges a line of shell, or of a script, by reading it. Nothing is run.
package command

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// Verdict is what a command does.
type Verdict struct {
	// Bad says why the command is one that an intruder would plant, or is "".
	Bad string
	// Odd is set if it only starts a program from an unusual hidden folder.
	Odd bool
	// Starts are the absolute paths of the programs and scripts that it starts.
	Starts []string
	// Hosts are those of its URLs and sockets.
	Hosts []string
}

type shape struct {
	why     string
	pattern *regexp.Regexp
}

var shapes = sync.OnceValue(func() []shape {
	const (
		fetch       = `\b(curl|wget|fetch|tftp|ftpget|lwp-download|GET)\b`
		decode      = `(\bbase(64|32)\s+(-\w*[dD]|--decode)|\bxxd\s+(-p\s+)?-r|\bopenssl\s+\w+.*\s-d\b)`
		interpreter = `(\S*/)?((ba|da|z|a|k)?sh|python[\d.]*|perl|ruby|php|node)`
		// A pipe into an interpreter that was given a script of its own only feeds it data.
		piped       = `.*\|\s*(sudo\s+(-\S+\s+)*|busybox\s+|env\s+)?` + interpreter + `(\s+-s\b.*|\s+-[a-z]?)?\s*($|[;&)>#|]|\d>)`
		substituted = `(\beval|\bsource|(^|\s)\.|\b` + interpreter + `(\s+-c)?)\s+(<<<\s*)?(\$\(|<\(|` + "`" + `)[^)]*`
	)
	var all []shape
	add := func(why string, patterns ...string) {
		all = append(all, shape{why, regexp.MustCompile(strings.Join(patterns, "|"))})
	}
	add("attaches a shell to a socket",
		`sh\s+-\w*i\b.*/dev/(tcp|udp)/`, `/dev/(tcp|udp)/.*(0[<>]&|\bsh\b|\bbash\b|while\s+read)`,
		`\b(nc|ncat|netcat)(\.\w+)?\s(.*\s)?(-\w*[ec]|--(sh-)?exec)\s*(\S*/)?\w*sh\b`, `(?i:\bsocat\b.*(exec|system):\S*sh\b)`,
		`sh\s+-i\b.*\|\s*(nc|ncat|netcat|telnet|openssl)\b`, `\b(nc|ncat|telnet)\s.*\|\s*(\S*/)?(ba)?sh\b`,
		`(socket\b|fsockopen|TCPSocket).*(dup2|pty\.spawn|/bin/(ba)?sh\s+-i)`)
	add("downloads and runs", fetch+piped, substituted+fetch,
		fetch+`\s.*(;|&&).*(\bchmod\s+(\S*\+\w*x|[157][0-7][0-7])|\b(ba|da)?sh\s+[./\w]|(;|&&)\s*\./\S)`,
		`\b(exec|eval)\s*\(.*(urlopen|requests\.get|file_get_contents\(http)`)
	add("decodes and runs", decode+piped, substituted+decode,
		`\b(exec|eval)\s*\(.*(b64decode|base64_decode|decode_base64|zlib\S*\.decompress|marshal\S*\.loads|fromhex|codecs\.decode)`)
	return all
})

var hosts = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?:://(?:[^/@\s]*@)?|/dev/(?:tcp|udp)/)([\w.-]+\.[\w-]+)|\b(\d{1,3}(?:\.\d{1,3}){3})\b`)
})

// Judge reads one logical line.
func Judge(line string) (v Verdict) {
	// Quotes and backslashes inside a word hide it from a search, and not from the shell.
	plain := strings.NewReplacer(`"`, "", `'`, "", `\`, "", "${IFS}", " ", "$IFS", " ").Replace(line)
	v.Starts = programs(plain)
	if mayBeBad(plain) {
		if i := slices.IndexFunc(shapes(), func(s shape) bool { return s.pattern.MatchString(plain) }); i >= 0 {
			v.Bad = shapes()[i].why
		}
	}
	for _, program := range v.Starts {
		if v.Bad == "" && Writable(program) {
			v.Bad = "starts a program from a place that anyone can write"
		}
		v.Odd = v.Odd || Hidden(program)
	}
	if v.Bad != "" || v.Odd {
		for _, m := range hosts().FindAllStringSubmatch(plain, 10) {
			v.Hosts = append(v.Hosts, m[1]+m[2])
		}
	}
	return v
}

// mayBeBad spares ordinary lines the regular expressions.
func mayBeBad(line string) bool {
	return slices.ContainsFunc([]string{"curl", "wget", "fetch", "ftp", "lwp-", "GET", "base", "xxd", "openssl", "/dev/tcp", "/dev/udp",
		"nc ", "nc.", "ncat", "netcat", "socat", "telnet", "ocket", "sockopen", "exec", "eval"}, func(word string) bool { return strings.Contains(line, word) })
}

// wrappers run the word that follows their options.
var wrappers = []string{"nohup", "setsid", "exec", "env", "sudo", "nice", "ionice", "timeout", "command", "busybox", "stdbuf", "chronic",
	"then", "do", "else", "if", "while", "!", "{", "time", "source", ".", "flock", "su", "runuser", "screen", "daemonize"}

// programs finds the words in command position.
func programs(line string) (found []string) {
	dir := ""
	line = strings.NewReplacer(">&", "> ", "&>", " >", ">|", ">").Replace(line)
	for part := range strings.FieldsFuncSeq(line, func(r rune) bool { return strings.ContainsRune(";|&(`\n", r) }) {
		words := strings.Fields(part)
		if len(words) > 1 && words[0] == "cd" {
			dir = words[1]
		}
		program := commandWord(words)
		if strings.HasPrefix(program, "./") && path.IsAbs(dir) {
			program = path.Join(dir, program)
		}
		if program, _, _ = strings.Cut(strings.TrimSuffix(program, ")"), ">"); path.IsAbs(program) && !strings.HasSuffix(program, "*") {
			found = append(found, path.Clean(program))
		}
	}
	return found
}

func commandWord(words []string) string {
	for i := 0; i < len(words); i++ {
		word, base := words[i], path.Base(words[i])
		switch {
		case strings.HasPrefix(word, "#"):
			return ""
		case word == ">" || word == ">>" || word == "<" || word == "-u":
			i++
		case base == "flock" || base == "su": // their first operand is a lock file or a user
			for i++; i < len(words) && strings.HasPrefix(words[i], "-") && words[i] != "-c"; i++ {
			}
		case word[0] == '-', word[0] >= '0' && word[0] <= '9', strings.Contains(word, "="):
		case (slices.Contains(wrappers, base) || Interpreter(base)) && !Writable(word) && !Hidden(word):
		default:
			return word
		}
	}
	return ""
}

// Shell reports whether a program of this name is a shell.
func Shell(name string) bool {
	return slices.Contains([]string{"sh", "bash", "dash", "ash", "zsh", "ksh", "csh", "tcsh", "fish"}, name)
}

// Interpreter reports whether a program of this name runs scripts.
func Interpreter(name string) bool {
	return Shell(name) || slices.Contains([]string{"python", "perl", "ruby", "php", "node", "lua"}, strings.TrimRight(name, "0123456789."))
}

// Writable reports whether a file lies where anyone, or any visitor of a web site, can write.
func Writable(file string) bool {
	return slices.ContainsFunc([]string{"/tmp/", "/var/tmp/", "/dev/shm/", "/run/shm/", "/run/user/", "/run/lock/", "/dev/mqueue/"},
		func(dir string) bool { return strings.HasPrefix(file, dir) }) || Upload(file)
}

// Upload reports whether a file lies in a folder for uploads.
func Upload(file string) bool {
	return strings.Contains(file, "/uploads/") || strings.Contains(file, "/upload/")
}

// toolFolders are the hidden folders in which ordinary tools keep programs.
var toolFolders = []string{".local", ".nvm", ".cargo", ".rustup", ".pyenv", ".rbenv", ".rvm", ".asdf", ".sdkman", ".npm", ".npm-global", ".bun", ".deno",
	".volta", ".venv", ".virtualenvs", ".tox", ".conda", ".gradle", ".m2", ".dotnet", ".acme.sh", ".vscode", ".vscode-server", ".cursor-server", ".oh-my-zsh",
	".fzf", ".bin", ".pnpm", ".nix-profile", ".linuxbrew", ".terraform", ".ansible", ".steam", ".dropbox-dist", ".gem", ".ghcup", ".opam", ".pm2"}

// Hidden reports whether a file is hidden, or lies in a hidden folder that no common tool uses.
func Hidden(file string) bool {
	parts := strings.Split(file, "/")
	startup := strings.HasSuffix(file, "rc") || strings.HasSuffix(file, "profile") || strings.HasSuffix(file, "aliases") || strings.HasSuffix(file, "env")
	if startup || slices.ContainsFunc(parts, func(part string) bool { return slices.Contains(toolFolders, part) }) {
		return false
	}
	return slices.ContainsFunc(parts, func(part string) bool { return strings.HasPrefix(part, ".") })
}
