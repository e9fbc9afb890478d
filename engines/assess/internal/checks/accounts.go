package checks

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"glovebox/engines/assess/internal/host"
)

var accounts = Check{
	Name: "accounts", Title: "Accounts and their passwords",
	Advice: "If nobody here made the change, lock the account (usermod --lock --expiredate 1) and look at its logins and processes.",
	Run: func(p *Pass) {
		type entry struct {
			password string
			line     int
		}
		shadow := map[string]entry{}
		for number, line := range p.lines("/etc/shadow") {
			if f := strings.Split(line, ":"); len(f) > 1 {
				shadow[f[0]] = entry{f[1], number}
			}
		}
		for _, a := range p.accounts() {
			file, e := "/etc/passwd", entry{a.Password, a.Line}
			if inShadow, ok := shadow[a.Name]; ok && a.Password == "x" {
				file, e = "/etc/shadow", inShadow
			}
			p.account(a)
			p.password(a, e.password, file, e.line)
		}
	},
}

func (p *Pass) account(a host.Account) {
	describe := fmt.Sprintf("uid %d, home %s, shell %s", a.UID, a.Home, a.Shell)
	_, existed := p.before("account", a.Name)
	differs := p.fact("account", a.Name, describe)
	var f *Finding
	switch {
	case a.UID == 0 && a.Name != "root":
		f = p.add(critical, "T1136.001", "A second account has user id 0")
	case a.Service() && a.CanLogIn() && (differs && existed || oneOf(a.Name, "daemon", "bin", "sys", "games", "man", "lp", "mail", "news", "uucp", "proxy", "www-data", "nobody", "sshd", "apache", "nginx", "irc", "list")):
		f = p.add(medium, "T1078.003", "A service account has a login shell")
	case differs && !existed && a.CanLogIn():
		f = p.add(medium, "T1136.001", "An account is new")
	case differs:
		f = p.add(low, "T1136.001", "An account is new or changed")
	default:
		return
	}
	f.at("/etc/passwd", a.Line).shows("%s: %s", a.Name, describe).when(p.modified("/etc/passwd"))
}

// password records a few bits of a digest: enough to see a change, and no help to a guesser.
func (p *Pass) password(a host.Account, password, file string, line int) {
	set := password != "" && password != "x" && !hasAnyPrefix(password, "*", "!")
	_, existed := p.before("password", a.Name)
	differs := set && p.fact("password", a.Name, fmt.Sprintf("%.3x", sha256.Sum256([]byte(password))))
	switch {
	case password == "" && a.CanLogIn():
		p.add(high, "T1078.003", "An account has an empty password").at(file, line).shows("%s", a.Name)
	case set && a.Service() && (differs && !existed || a.CanLogIn() && !oneOf(a.Name, "postgres", "git", "oracle")):
		p.add(high, "T1078.003", "A service account has a password").at(file, line).shows("%s", a.Name)
	case differs && existed && a.UID == 0:
		p.add(medium, "T1098", "Root's password has changed").at(file, line).shows("%s", a.Name).keyed(password)
	}
}

var privileges = Check{
	Name: "privileges", Title: "Administrators' groups, sudo and polkit",
	Advice: "If nobody here granted it, take the grant away, and look at what the account did.",
	Run: func(p *Pass) {
		for number, line := range p.lines("/etc/group") {
			f := strings.Split(line, ":")
			if len(f) < 4 || !oneOf(f[0], "root", "sudo", "wheel", "admin", "docker", "lxd", "disk", "shadow") {
				continue
			}
			members := strings.FieldsFunc(f[3], func(r rune) bool { return r == ',' })
			for _, a := range p.accounts() {
				if fmt.Sprint(a.GID) == f[2] && a.UID != 0 && a.CanLogIn() {
					members = append(members, a.Name)
				}
			}
			for _, member := range members {
				if differs := p.fact("group_member", f[0]+": "+member, ""); differs || webAccount(member) {
					p.add(high, "T1098.007", "An account has joined a group that amounts to root").at("/etc/group", number).shows("%s is in %s", member, f[0]).when(p.modified("/etc/group"))
				}
			}
		}
		for _, name := range p.glob("/etc/sudoers", "/etc/sudoers.d/*", "/etc/doas.conf") {
			p.sudoers(name)
		}
		for _, name := range p.glob("/etc/polkit-1/rules.d/*", "/etc/polkit-1/localauthority/*/*", "/usr/share/polkit-1/rules.d/*") {
			if p.standing(name) != pristine && p.differs("polkit_rule", name) && containsAny(p.read(name), "Result.YES", "=yes") {
				p.add(medium, "T1548", "A new or changed polkit rule grants without a password").at(name, 0).shows("SHA-256 begins %s", p.digest(name)).when(p.modified(name))
			}
		}
	},
}

func webAccount(name string) bool {
	return oneOf(name, "www-data", "apache", "nginx", "nobody", "daemon")
}

func (p *Pass) sudoers(name string) {
	if p.standing(name) == pristine {
		return
	}
	for number, line := range p.lines(name) {
		words := strings.Fields(line)
		line = strings.Join(words, " ")
		free := containsAny(line, "NOPASSWD", "!authenticate", "nopass") && len(words) > 0
		everything := free && (strings.HasSuffix(line, "ALL") || slices.Contains(words, "!authenticate"))
		var f *Finding
		switch differs := p.fact("sudo_rule", line, ""); {
		case everything && (words[0] == "ALL" || webAccount(words[0])), differs && free:
			f = p.add(high, "T1548.003", "Sudo grants root with no password")
		case differs:
			f = p.add(medium, "T1548.003", "A sudo rule is new")
		case everything:
			f = p.add(low, "T1548.003", "Sudo grants root with no password")
		default:
			continue
		}
		f.at(name, number).shows("%s", line).when(p.modified(name))
	}
}

var pam = Check{
	Name: "pam", Title: "Authentication modules and their configuration",
	Advice: "Treat every password used on this host as known. Keep a copy (glovebox collect), and restore the file from its package.",
	Run: func(p *Pass) {
		modules := p.glob("/lib/security/*.so", "/lib*/*/security/*.so", "/lib64/security/*.so", "/usr/lib*/security/*.so", "/usr/lib/*/security/*.so")
		for _, name := range modules {
			if !p.ownershipKnown() {
				break
			}
			if standing := p.standing(name); standing == changed {
				p.add(critical, "T1556.003", "An authentication module differs from its package").program(name).shows("%v", standing).when(p.modified(name))
			} else if standing == unowned {
				p.add(high, "T1556.003", "An authentication module is not from a package").program(name).shows("%v", standing).when(p.modified(name))
			}
		}
		for _, name := range p.glob("/etc/pam.d/*", "/etc/pam.conf") {
			if p.standing(name) != pristine {
				p.pamStack(name)
			}
		}
		if p.differs("nsswitch", "/etc/nsswitch.conf") {
			p.add(low, "T1556", "The sources of accounts have changed").at("/etc/nsswitch.conf", 0).shows("SHA-256 begins %s", p.digest("/etc/nsswitch.conf"))
		}
	},
}

func (p *Pass) pamStack(name string) {
	authenticated := false // some module before this line can refuse
	for number, line := range p.lines(name) {
		line = strings.Join(strings.Fields(line), " ")
		auth, differs := hasAnyPrefix(line, "auth ", "-auth "), p.fact("pam_line", name+": "+line, "")
		_, program, executes := strings.Cut(line, "pam_exec.so")
		var f *Finding
		switch {
		// Debian's stock pam_permit is "required", after modules that can refuse.
		case auth && strings.Contains(line, "pam_permit.so") && (containsAny(line, "sufficient", "=done") || !authenticated && strings.HasSuffix(name, "common-auth")):
			f = p.add(critical, "T1556.003", "Authentication succeeds with any password")
		case executes:
			words := slices.DeleteFunc(strings.Fields(program), func(w string) bool { return !strings.HasPrefix(w, "/") })
			if f = p.judge(strings.Join(words, " "), "T1556.003", "An authentication hook"); f == nil && (differs || strings.Contains(program, "expose_authtok")) {
				f = p.starting(p.add(high, "T1556.003", "A program is run at authentication"), words)
			}
		case strings.Contains(line, " /") && containsAny(line, "/tmp/", "/dev/shm/", "/."):
			f = p.add(high, "T1556.003", "An authentication module is loaded from a temporary or hidden folder")
		case differs && auth:
			f = p.add(medium, "T1556.003", "An authentication rule is new")
		}
		if f != nil {
			f.at(name, number).shows("%s", line).when(p.modified(name))
		}
		authenticated = authenticated || auth || strings.HasPrefix(line, "@include")
	}
}
