package checks

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"glovebox/engines/assess/internal/command"
	"glovebox/engines/assess/internal/host"
	"glovebox/engines/assess/report"
)

const hookAdvice = "If nobody here made the change, keep a copy (glovebox collect), then remove the line or quarantine the file."

var bootScripts = Check{
	Name: "boot_scripts", Title: "Scripts that run at boot or at login", Advice: hookAdvice,
	Run: func(p *Pass) {
		p.hooks(hook{what: "A boot script", attack: "T1037.004"}, p.glob("/etc/rc.local", "/etc/rc.d/rc.local", "/etc/local.d/*")...)
		p.hooks(hook{what: "An init script", attack: "T1037", unowned: low}, p.glob("/etc/init.d/[^.]*", "/etc/rc.d/init.d/*", "/etc/rc?.d/[SK]*")...)
		p.hooks(hook{what: "A login banner script", attack: "T1037", unowned: low}, p.glob("/etc/update-motd.d/*")...)
	},
}

var wrapsLogin = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(alias\s+(sudo|su|ssh|passwd)=|(function\s+)?(sudo|su|ssh|passwd)\s*\(\)|function\s+(sudo|su|ssh|passwd)\s)(.*)`)
})

var shellStartup = Check{
	Name: "shell_startup", Title: "Shells' start-up files", Advice: hookAdvice,
	Run: func(p *Pass) {
		patterns := []string{"/etc/profile", "/etc/profile.d/*", "/etc/bash.bashrc", "/etc/bashrc", "/etc/bash.bash_logout", "/etc/environment", "/etc/zsh/z*", "/etc/zshrc", "/etc/fish/config.fish"}
		for _, name := range []string{".bashrc", ".bash_profile", ".bash_login", ".bash_logout", ".bash_aliases", ".profile", ".zshrc", ".zshenv", ".zprofile", ".zlogin", ".config/fish/config.fish"} {
			patterns = append(patterns, "~/"+name, "/etc/skel/"+name)
		}
		files := p.glob(patterns...)
		p.hooks(hook{what: "A shell's start-up file", attack: "T1546.004"}, files...)
		for _, name := range files {
			for number, line := range p.lines(name) {
				if why, severity := startupTrick(line); why != "" && p.standing(name) != pristine {
					p.add(severity, "T1546.004", "A shell's start-up file "+why).at(name, number).shows("%s", line).when(p.modified(name))
				}
			}
		}
	},
}

func startupTrick(line string) (why string, severity report.Severity) {
	if _, library, found := strings.Cut(line, "LD_PRELOAD="); found && (command.Writable(strings.Trim(library, `"'`)) || command.Hidden(library)) {
		return "preloads a library from a temporary or hidden folder", high
	}
	m := wrapsLogin().FindStringSubmatch(line)
	if m == nil {
		return "", ""
	}
	// An alias that only adds options is an everyday habit.
	body := strings.Trim(m[6], `"' `)
	if words := strings.Fields(body); m[2] != "" && len(words) > 0 && path.Base(words[0]) == m[2] && !strings.ContainsAny(body, ";|&>$`") && !command.Hidden(words[0]) && !command.Writable(words[0]) {
		return "", ""
	}
	if containsAny(body, "read ", "strace", "tee ", ">") || command.Hidden(body) || command.Writable(body) {
		return "wraps a program that takes passwords", high
	}
	return "wraps a program that takes passwords", medium
}

var preload = Check{
	Name: "ld_preload", Title: "The dynamic linker's preload list and search path",
	Advice: "Remove the folder from the linker's path, or make it root's alone.",
	Run: func(p *Pass) {
		for _, name := range p.glob("/etc/ld.so.preload") {
			for number, line := range p.lines(name) {
				line, _, _ = strings.Cut(line, "#")
				for library := range strings.FieldsFuncSeq(line, func(r rune) bool { return r <= ' ' || r == ':' }) {
					severity := high
					if p.fact("preload", library, ""); p.standing(library) == pristine {
						severity = low
					}
					p.starting(p.add(severity, "T1574.006", "A library is preloaded into every program"), []string{library}).
						at(name, number).shows("%s; %v", library, p.standing(library)).switchable(report.PreloadEntry, library).when(p.modified(name))
				}
			}
		}
		for _, name := range p.glob("/etc/ld.so.conf", "/etc/ld.so.conf.d/*") {
			for number, dir := range p.lines(name) {
				if path.IsAbs(dir) && (command.Writable(dir+"/") || p.userWritable(dir)) {
					p.add(high, "T1574.006", "Libraries are loaded from a folder that not only root can write").at(name, number).shows("%s", dir).when(p.modified(name))
				}
			}
		}
	},
}

// quotedAfter returns a commands function for the quoted strings that pattern's group 1 holds.
func quotedAfter(pattern string) func(string) []string {
	compiled := sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern + `"((?:[^"\\]|\\.)*)"`) })
	return func(line string) (commands []string) {
		for _, m := range compiled().FindAllStringSubmatch(line, -1) {
			commands = append(commands, m[len(m)-1])
		}
		return commands
	}
}

var deviceHooks = Check{
	Name: "device_hooks", Title: "udev rules and network hooks", Advice: hookAdvice,
	Run: func(p *Pass) {
		p.hooks(hook{"A udev rule", "T1546.017", quotedAfter(`(RUN|PROGRAM|IMPORT\{program\})(\{\w+\})?\s*[+:=]?=\s*`), low},
			p.glob("/etc/udev/rules.d/*", "/run/udev/rules.d/*", "/usr/lib/udev/rules.d/*", "/lib/udev/rules.d/*")...)
		p.hooks(hook{what: "A network hook", attack: "T1546", unowned: low},
			p.glob("/etc/NetworkManager/dispatcher.d/*", "/etc/NetworkManager/dispatcher.d/*/*", "/etc/network/if-*.d/*", "/etc/networkd-dispatcher/*/*")...)
	},
}

var packageHooks = Check{
	Name: "package_hooks", Title: "The package manager's hooks and sources", Advice: hookAdvice,
	Run: func(p *Pass) {
		const attack = "T1546.016"
		aptFiles := p.glob("/etc/apt/apt.conf", "/etc/apt/apt.conf.d/*")
		p.hooks(hook{what: "An apt hook", attack: attack, commands: quotedAfter(`(^\s*|(Invoke|Pkgs)[\w:-]*\s*\{?\s*)`)}, aptFiles...)
		p.hooks(hook{what: "A dnf or yum plugin", attack: attack, unowned: medium}, p.glob("/usr/lib/python3*/site-packages/dnf-plugins/*.py", "/usr/lib/yum-plugins/*.py")...)
		for _, name := range p.glob("/var/lib/dpkg/info/*.p*inst", "/var/lib/dpkg/info/*.p*rm") {
			for number, line := range p.lines(name) {
				if why := command.Judge(line).Bad; why != "" && !strings.HasPrefix(why, "starts") && !strings.HasPrefix(line, "echo") {
					p.add(high, attack, "A package's maintainer script "+why).at(name, number).shows("%s", line).when(p.modified(name))
				}
			}
		}
		for _, name := range append(p.glob("/etc/apt/sources.list", "/etc/apt/sources.list.d/*", "/etc/yum.repos.d/*", "/etc/apk/repositories"), aptFiles...) {
			p.repositories(name)
		}
	},
}

func (p *Pass) repositories(name string) {
	for number, line := range p.lines(name) {
		plain := strings.ToLower(strings.NewReplacer(" ", "", `"`, "").Replace(line))
		if containsAny(plain, "trusted=yes", "trusted:yes", "allowunauthenticatedtrue", "allowinsecurerepositoriestrue") && !strings.HasPrefix(line, "//") || plain == "gpgcheck=0" {
			p.add(medium, "T1546.016", "Packages are taken without checking their signatures").at(name, number).shows("%s", line)
		}
		for word := range strings.FieldsSeq(line) {
			_, address, isURL := strings.Cut(word, "://")
			address = address[strings.LastIndexByte(address, '@')+1:] // never a password
			if _, listed := p.Indicators.Find(address); isURL && listed {
				p.add(high, "T1546.016", "A package source is a listed indicator").at(name, number).shows("%s", address)
			} else if isURL && p.fact("repository", address, "") {
				p.add(medium, "T1546.016", "A package source is new").at(name, number).shows("%s", address).when(p.modified(name))
			}
		}
	}
}

var desktopAutostart = Check{
	Name: "desktop_autostart", Title: "Desktop autostart entries and D-Bus services", Advice: hookAdvice,
	Run: func(p *Pass) {
		p.hooks(hook{what: "An autostart entry", attack: "T1547.013", commands: valueOf("exec")}, p.glob("/etc/xdg/autostart/*", "~/.config/autostart/*")...)
		p.hooks(hook{what: "A D-Bus service", attack: "T1543", commands: valueOf("exec")},
			p.glob("/usr/share/dbus-1/*services/*", "/usr/local/share/dbus-1/*services/*", "~/.local/share/dbus-1/services/*")...)
	},
}

var interpreterHooks = Check{
	Name: "interpreter_hooks", Title: "Python's start-up hooks, and git's", Advice: hookAdvice,
	Wants: func(_ *Env, f *host.File) bool {
		return f.Regular() && (strings.HasSuffix(f.Path, ".pth") && strings.Contains(f.Path, "-packages/") ||
			hasAnySuffix(f.Path, "/sitecustomize.py", "/usercustomize.py", "/.git/config", "/.gitconfig", "/etc/gitconfig") ||
			f.Executable() && strings.HasSuffix(path.Dir(f.Path), "/.git/hooks") && !strings.HasSuffix(f.Path, ".sample"))
	},
	Run: func(p *Pass) {
		for _, f := range p.Files {
			switch {
			case strings.HasSuffix(f.Path, "config"):
				p.hooks(hook{what: "A git setting", attack: "T1546", commands: valueOf("pager", "editor", "fsmonitor", "sshcommand", "hookspath", "askpass")}, f.Path)
			case strings.Contains(f.Path, "/.git/hooks/"):
				p.hooks(hook{what: "A git hook", attack: "T1546"}, f.Path)
			case p.standing(f.Path) != pristine:
				p.pythonHook(f)
			}
		}
	},
}

func (p *Pass) pythonHook(f *host.File) {
	for number, line := range p.lines(f.Path) {
		runs := !strings.HasSuffix(f.Path, ".pth") || strings.HasPrefix(line, "import") // other lines of a .pth are folders
		if runs && containsAny(line, "b64decode", "socket.socket", ".connect(", "os.system", "os.popen", "subprocess.", "urlopen", "pty.spawn", "zlib.decompress", "marshal.loads") {
			p.add(high, "T1546.018", "A Python start-up hook decodes, connects or spawns").at(f.Path, number).shows("%s", line).when(f.Modified)
			return
		}
	}
}

var bootLoader = Check{
	Name: "boot_loader", Title: "The boot loader and the initramfs", Advice: hookAdvice,
	Run: func(p *Pass) {
		p.hooks(hook{what: "A boot hook", attack: "T1542"}, p.glob("/etc/default/grub", "/etc/default/grub.d/*", "/etc/grub.d/*", "/etc/initramfs-tools/hooks/*",
			"/etc/initramfs-tools/scripts/*/*", "/usr/share/initramfs-tools/hooks/*", "/usr/lib/dracut/modules.d/*/*.sh", "/etc/dracut.conf.d/*")...)
		configs := p.glob("/boot/grub*/grub.cfg", "/boot/loader/entries/*")
		for _, name := range slices.Concat(configs, p.glob("/etc/default/grub", "/etc/default/grub.d/*", "/etc/kernel/cmdline", "/proc/cmdline")) {
			for number, line := range p.lines(name) {
				for word := range strings.FieldsFuncSeq(line, func(r rune) bool { return r == ' ' || r == '"' || r == '\'' || r == '\t' }) {
					if first, ok := strings.CutPrefix(word, "init="); ok && !oneOf(first, "/init", "/sbin/init", "/usr/sbin/init", "/lib/systemd/systemd", "/usr/lib/systemd/systemd", "/lib/sysvinit/init") {
						p.add(medium, "T1542", "The kernel is told to start an unusual first process").at(name, number).shows("%s", word)
					}
				}
			}
		}
		p.bootImages(append(configs, p.glob("/boot/initr*", "/boot/vmlinuz*")...))
	},
}

// bootImages reports those that changed with no package transaction near in time.
func (p *Pass) bootImages(files []string) {
	for _, name := range files {
		info, err := p.Stat(name)
		if err != nil || !p.fact("boot_file", name, info.ModTime().UTC().String()) {
			continue
		}
		if !slices.ContainsFunc(p.glob("/var/log/dpkg.log", "/var/lib/dpkg/status", "/var/lib/rpm/*", "/lib/apk/db/installed"), func(log string) bool {
			return !p.modified(log).Before(info.ModTime())
		}) {
			p.add(medium, "T1542", "A boot file changed with no package transaction").at(name, 0).shows("written %v", info.ModTime().UTC()).when(info.ModTime())
		}
	}
}
