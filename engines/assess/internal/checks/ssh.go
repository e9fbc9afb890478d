package checks

import (
	"crypto/sha256"
	"encoding/base64"
	"path"
	"slices"
	"strconv"
	"strings"

	"glovebox/engines/assess/internal/host"
	"glovebox/engines/assess/report"
)

// sshSetting is one line of the server's configuration. Its key is in lower case.
type sshSetting struct {
	key, value, file string
	line             int
	matched          bool // under a Match block
}

func (p *Pass) sshSettings(name string, depth int) (settings []sshSetting) {
	const deepest = 4
	matched := false
	for number, line := range p.lines(name) {
		words := strings.FieldsFunc(line, func(r rune) bool { return r <= ' ' || r == '=' || r == '"' })
		if len(words) < 2 {
			continue
		}
		key := strings.ToLower(words[0])
		matched = matched || key == "match"
		if key != "include" {
			settings = append(settings, sshSetting{key, strings.Join(words[1:], " "), name, number, matched})
			continue
		}
		for _, pattern := range words[1:] {
			if !path.IsAbs(pattern) {
				pattern = "/etc/ssh/" + pattern
			}
			for _, included := range p.glob(pattern) {
				if depth < deepest && included != name && len(settings) < 10_000 {
					settings = append(settings, p.sshSettings(included, depth+1)...)
				}
			}
		}
	}
	return settings
}

var sshdConfig = Check{
	Name: "sshd_config", Title: "The SSH server's settings and login scripts", Advice: hookAdvice,
	Run: func(p *Pass) {
		decided := map[string]bool{}
		for _, s := range p.sshSettings("/etc/ssh/sshd_config", 0) {
			if decided[s.key] && !s.matched { // the first value wins
				continue
			}
			decided[s.key] = true
			if f := p.sshSetting(s); f != nil {
				f.at(s.file, s.line).shows("%s %s", s.key, s.value).when(p.modified(s.file))
			}
		}
		p.hooks(hook{what: "An SSH login script", attack: "T1546", unowned: low}, p.glob("/etc/ssh/sshrc", "~/.ssh/rc")...)
	},
}

func (p *Pass) sshSetting(s sshSetting) *Finding {
	yes := strings.EqualFold(s.value, "yes")
	grants := oneOf(s.key, "authorizedkeyscommand", "authorizedkeysfile", "trustedusercakeys", "authorizedprincipalscommand", "forcecommand", "port")
	if !grants && (!yes || !oneOf(s.key, "permitrootlogin", "permitemptypasswords", "passwordauthentication", "permituserenvironment")) {
		return nil
	}
	differs := p.fact("sshd_setting", s.key+" "+s.value, "")
	if strings.HasSuffix(s.key, "command") {
		if f := p.judge(s.value, "T1556", "An SSH server setting"); f != nil {
			return f
		}
	}
	switch {
	case s.key == "permitemptypasswords":
		return p.add(high, "T1556", "SSH takes empty passwords")
	case differs && grants && s.key != "port":
		return p.add(high, "T1098.004", "SSH has a new way to let someone in")
	case differs:
		return p.add(medium, "T1556", "SSH newly allows more")
	case s.key == "permitrootlogin":
		return p.add(low, "T1556", "SSH lets root log in with a password")
	}
	return nil
}

var authorizedKeys = Check{
	Name: "authorized_keys", Title: "Keys that can log in",
	Run: func(p *Pass) {
		templates := []string{".ssh/authorized_keys", ".ssh/authorized_keys2"}
		for _, s := range p.sshSettings("/etc/ssh/sshd_config", 0) {
			if s.key == "authorizedkeysfile" {
				templates = append(templates, strings.Fields(s.value)...)
			}
		}
		owners := slices.Clone(p.accounts())
		for _, home := range p.homes() { // for those of a directory service
			owners = append(owners, host.Account{Name: path.Base(home), Home: home, UID: -1})
		}
		seen := map[string]bool{}
		for _, a := range owners {
			for _, template := range templates {
				name := strings.NewReplacer("%%", "%", "%h", a.Home, "%u", a.Name, "%U", strconv.Itoa(a.UID)).Replace(template)
				if !path.IsAbs(name) {
					name = "/" + a.Home + "/" + name
				}
				if files := p.glob(escapeGlob(path.Clean(name))); len(files) == 1 && !seen[files[0]] {
					seen[files[0]] = true
					p.keyFile(a, files[0])
				}
			}
		}
	},
}

func (p *Pass) keyFile(a host.Account, name string) {
	for i, raw := range strings.Split(p.read(name), "\n") {
		options, key, comment := parseKey(strings.TrimSpace(raw))
		if key == "" {
			continue
		}
		differs := p.fact("authorized_key", a.Name+" "+key, options)
		var f *Finding
		if _, forced, ok := strings.Cut(options, `command="`); ok {
			f = p.judge(forced, "T1098.004", "A key's forced command")
		}
		switch {
		case f != nil:
		case a.Service() && (differs || !oneOf(a.Name, "git", "gitolite", "gitolite3", "postgres", "backup", "borg", "jenkins", "barman", "nagios")):
			f = p.add(high, "T1098.004", "A service account has a login key")
		case differs && a.UID == 0:
			f = p.add(high, "T1098.004", "Root has a new login key")
		case differs:
			f = p.add(medium, "T1098.004", "A login key is new")
		default:
			continue
		}
		f.at(name, i+1).shows("%s", strings.Join(strings.Fields(a.Name+": "+options+" "+key+" "+comment), " ")).switchable(report.AuthorizedKey, raw).when(p.modified(name))
	}
}

// parseKey returns a key's type and fingerprint as ssh-keygen prints them, never the key.
func parseKey(line string) (options, key, comment string) {
	words := strings.Fields(line)
	for i := 0; i+1 < len(words) && !strings.HasPrefix(line, "#"); i++ {
		if !hasAnyPrefix(words[i], "ssh-", "ecdsa-", "sk-") || !strings.HasPrefix(words[i+1], "AAAA") {
			continue
		}
		blob, err := base64.StdEncoding.DecodeString(words[i+1])
		if err != nil {
			blob = []byte(words[i+1])
		}
		sum := sha256.Sum256(blob)
		return strings.Join(words[:i], " "), words[i] + " SHA256:" + base64.RawStdEncoding.EncodeToString(sum[:]), strings.Join(words[i+2:], " ")
	}
	return "", "", ""
}
