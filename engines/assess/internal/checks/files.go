package checks

import (
	"bytes"
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"hash"
	"io"
	"os"
	"path"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"glovebox/engines/assess/internal/command"
	"glovebox/engines/assess/internal/host"
)

func systemFile(name string) bool {
	return hasAnyPrefix(name, "/usr/bin/", "/usr/sbin/", "/usr/lib", "/bin/", "/sbin/", "/lib")
}

func onPath(name string) bool {
	return oneOf(path.Dir(name), "/usr/bin", "/usr/sbin", "/bin", "/sbin", "/usr/local/bin", "/usr/local/sbin")
}

func (e *Env) owned(name string) bool {
	db, _ := e.Packages()
	_, owned := db.Lookup(name)
	return owned
}

var packageIntegrity = Check{
	Name: "package_integrity", Title: "System programs and libraries against their packages",
	Wants: func(_ *Env, f *host.File) bool {
		return f.Regular() && (onPath(f.Path) || systemFile(f.Path) && (f.Executable() || strings.Contains(path.Base(f.Path), ".so")))
	},
	Run: func(p *Pass) {
		if !p.ownershipKnown() {
			return
		}
		db, _ := p.Packages()
		var wg sync.WaitGroup
		for share := range slices.Chunk(p.Files, len(p.Files)/runtime.GOMAXPROCS(0)+1) {
			wg.Go(func() {
				for i := 0; i < len(share) && p.Context.Err() == nil; i++ {
					_, _ = db.Unchanged(share[i].Path) // fills its memory, for the loop below
				}
			})
		}
		wg.Wait()
		for _, f := range p.Files {
			record, owned := db.Lookup(f.Path)
			name := path.Base(f.Path)
			switch {
			case p.Context.Err() != nil:
			case owned && !record.Config && p.standing(f.Path) == changed:
				p.add(high, "T1554", "A system file differs from its package").program(f.Path).shows("package %s; SHA-256 now begins %s", record.Package, p.digest(f.Path)).when(f.Changed)
			case owned || !f.Executable() || !onPath(f.Path):
			case oneOf(name, "ps", "ls", "ss", "netstat", "top", "lsof", "find", "sudo", "su", "ssh", "sshd", "login", "passwd", "crontab", "w", "who", "last", "cat", "systemctl") &&
				(p.owned("/usr/bin/"+name) || p.owned("/usr/sbin/"+name) || p.owned("/bin/"+name)):
				p.add(high, "T1554", "A file that is not from a package takes the place of a system tool").program(f.Path).shows("%s", name).when(f.Changed)
			case p.differs("program", f.Path):
				p.add(medium, "T1554", "A program that is not from a package is new or changed").program(f.Path).shows("SHA-256 begins %s", p.digest(f.Path)).when(f.Changed)
			case systemFile(f.Path):
				p.add(low, "T1554", "A program in a system folder is not from a package").program(f.Path).shows("%d bytes", f.Size).when(f.Changed)
			}
		}
	},
}

const setID = unix.S_ISUID | unix.S_ISGID

var setuidFiles = Check{
	Name: "setuid_files", Title: "Setuid files and file capabilities",
	Wants: func(_ *Env, f *host.File) bool { return f.Executable() && (f.Mode&setID != 0 || f.Capabilities != nil) },
	Run: func(p *Pass) {
		for _, f := range p.Files {
			grant := fmt.Sprintf("mode %04o, owner %s", f.Mode&0o7777, p.User(int(f.UID)))
			powerful := f.Mode&unix.S_ISUID != 0
			if len(f.Capabilities) >= 8 {
				permitted := binary.LittleEndian.Uint32(f.Capabilities[4:])
				const root = 1<<unix.CAP_SETUID | 1<<unix.CAP_SYS_ADMIN | 1<<unix.CAP_DAC_OVERRIDE | 1<<unix.CAP_DAC_READ_SEARCH | 1<<unix.CAP_SYS_PTRACE | 1<<unix.CAP_SYS_MODULE | 1<<unix.CAP_CHOWN | 1<<unix.CAP_FOWNER
				grant, powerful = fmt.Sprintf("%s, capabilities %#x", grant, permitted), powerful || permitted&root != 0
			}
			differs, name := p.fact("setuid", f.Path, grant), path.Base(f.Path)
			usual := oneOf(name, "chrome-sandbox", "chrome_sandbox") || systemFile(f.Path) && usualSetuid(name)
			var finding *Finding
			switch {
			case powerful && (command.Interpreter(name) || oneOf(name, "find", "vim", "vim.basic", "nano", "less", "env", "cp", "tar", "awk", "gawk", "mawk", "gdb", "nmap", "tee", "dd")):
				finding = p.add(critical, "T1548.001", "A shell or a general tool gives its user root")
			case powerful && !usual && p.standing(f.Path) != pristine:
				finding = p.add(high, "T1548.001", "A privileged program is not from a package")
			case differs && p.standing(f.Path) == pristine:
				finding = p.add(low, "T1548.001", "A packaged program is newly privileged")
			case differs || !usual && f.Mode&setID != 0 && p.standing(f.Path) != pristine:
				finding = p.add(medium, "T1548.001", "A privileged program is new, or not from a package")
			default:
				continue
			}
			finding.program(f.Path).shows("%s", grant).when(f.Changed)
		}
	},
}

// usualSetuid spares a host with no package database. A changed one is another check's to find.
func usualSetuid(name string) bool {
	return oneOf(name, "sudo", "su", "passwd", "mount", "umount", "newgrp", "chsh", "chfn", "gpasswd", "chage", "expiry", "crontab", "ping", "pkexec", "fusermount3", "unix_chkpwd", "ssh-keysign", "ssh-agent")
}

func oddName(name string) bool {
	return strings.Trim(name, ". \t") == "" || strings.HasPrefix(name, ".. ") || strings.HasPrefix(name, "...") || strings.ContainsAny(name, "\u200b\u202e")
}

func documentName(name string) bool {
	return oneOf(strings.ToLower(path.Ext(name)), ".jpg", ".jpeg", ".png", ".gif", ".ico", ".pdf", ".txt", ".doc", ".docx", ".log", ".conf", ".css")
}

func inDev(name string) bool {
	return strings.HasPrefix(name, "/dev/") && !hasAnyPrefix(name, "/dev/shm/", "/dev/mqueue/", "/dev/.udev/", "/dev/termination-log")
}

var hiddenFiles = Check{
	Name: "hidden_files", Title: "Files that hide",
	Advice: "Look inside it: glovebox triage takes a folder too.",
	Wants: func(_ *Env, f *host.File) bool {
		return oddName(path.Base(f.Path)) || f.Regular() && f.Size > 0 && (inDev(f.Path) ||
			command.Writable(f.Path) && (command.Hidden(f.Path) || strings.HasPrefix(f.Path, "/dev/") || documentName(f.Path)) ||
			f.Executable() && (documentName(f.Path) || command.Hidden(f.Path) && hasAnyPrefix(f.Path, "/usr/", "/lib", "/bin/", "/sbin/", "/etc/", "/var/", "/opt/")) ||
			documentName(f.Path) && hasAnyPrefix(f.Path, "/var/www/", "/etc/", "/usr/bin/", "/usr/sbin/"))
	},
	Run: func(p *Pass) {
		for _, f := range p.Files {
			if p.owned(f.Path) {
				continue
			}
			elf := f.Regular() && bytes.HasPrefix(p.head(f.Path, 4), []byte("\x7fELF"))
			var finding *Finding
			switch {
			case oddName(path.Base(f.Path)):
				finding = p.add(medium, "T1564.001", "A name is made to be overlooked")
			case inDev(f.Path) && (elf || f.Executable()):
				finding = p.add(high, "T1564.001", "A program lies in /dev")
			case inDev(f.Path):
				finding = p.add(medium, "T1564.001", "A regular file lies in /dev")
			case elf && documentName(f.Path):
				finding = p.add(high, "T1036.008", "A program is named like a document")
			case elf && command.Writable(f.Path) && !strings.Contains(f.Path, "/.git/"):
				finding = p.add(high, "T1564.001", "A program is hidden in a place that anyone can write")
			case elf && !containsAny(f.Path, "/.build-id/", "/.libs/"), f.Executable() && command.Writable(f.Path) && command.Hidden(f.Path) && !strings.Contains(f.Path, "/.git/"):
				finding = p.add(medium, "T1564.001", "A program lies in a hidden folder")
			default:
				continue
			}
			if finding.at(f.Path, 0); f.Regular() {
				finding.program(f.Path)
			}
			finding.shows("%q, %d bytes, owner %s", path.Base(f.Path), f.Size, p.User(int(f.UID))).keyed("").when(f.Changed)
		}
	},
}

func (p *Pass) head(name string, n int64) []byte {
	f, err := p.Open(name)
	if err != nil {
		p.Unseen(err)
		return nil
	}
	defer f.Close()
	raw, err := io.ReadAll(io.LimitReader(f, n))
	p.Unseen(err)
	return raw
}

var immutableFiles = Check{
	Name: "immutable_files", Title: "Files made immutable or append-only",
	Advice: "Read it. glovebox quarantine and glovebox disable lift the flag with --clear-immutable.",
	Wants:  func(_ *Env, f *host.File) bool { return f.Locked },
	Run: func(p *Pass) {
		for _, f := range p.Files {
			if containsAny(f.Path, "cron", "/.ssh", "ld.so.preload", "/systemd/") || command.Writable(f.Path) {
				p.add(high, "T1222.002", "A file that keeps a foothold cannot be removed").at(f.Path, 0).shows("immutable or append-only").when(f.Changed).Runs = f.Path
			} else if f.Executable() && p.standing(f.Path) != pristine {
				p.add(medium, "T1222.002", "A program that is not from a package cannot be removed").program(f.Path).shows("immutable or append-only").when(f.Changed)
			}
		}
	},
}

var timestomping = Check{
	Name: "timestomping", Title: "System files with a backdated time",
	Wants: func(e *Env, f *host.File) bool {
		const long = 180 * 24 * time.Hour
		placed := f.Executable() && onPath(f.Path) && systemFile(f.Path) || f.Regular() && hasAnyPrefix(f.Path, "/etc/cron", "/etc/systemd/system/", "/etc/ld.so.preload")
		return placed && f.Born.Sub(f.Modified) > long && !e.owned(f.Path)
	},
	Run: func(p *Pass) {
		// tar, rsync and restores do the same, so this only supports other findings.
		for _, f := range p.Files {
			p.add(low, "T1070.006", "A file claims to be much older than it is").program(f.Path).
				shows("modified %s, but created %s", f.Modified.UTC().Format(time.DateOnly), f.Born.UTC().Format(time.DateOnly)).when(f.Born)
		}
	},
}

var knownFiles = Check{
	Name: "known_files", Title: "Files on the indicator list, and packed programs",
	Wants: func(e *Env, f *host.File) bool {
		return f.Regular() && f.Size > 0 && (e.Indicators.HasHashes() && (f.Executable() || !e.owned(f.Path)) ||
			f.Executable() && (command.Writable(f.Path) || command.Hidden(f.Path) || onPath(f.Path)) && !e.owned(f.Path))
	},
	Run: func(p *Pass) {
		for _, name := range p.Indicators.Paths() {
			if info, err := p.Lstat(name); err == nil {
				p.add(high, "T1105", "A listed path exists").program(p.Canonical(name)).shows("%s", name).when(info.ModTime())
			}
		}
		// What is likeliest goes first, in case the budget runs out.
		slices.SortStableFunc(p.Files, func(a, b *host.File) int { return int(b.Mode&0o100) - int(a.Mode&0o100) })
		budget := int64(20 << 30)
		for _, f := range p.Files {
			if p.Indicators.HasHashes() {
				if budget -= min(f.Size, maxHashed); f.Size > maxHashed || budget < 0 || p.Context.Err() != nil {
					p.Unseen(fmt.Errorf("%s was not hashed: the limits are 512 MiB a file and 20 GiB in all", f.Path))
				} else if sum := p.listedHash(p.Open(f.Path)); sum != "" {
					p.add(critical, "T1105", "A file has a listed hash").program(f.Path).shows("%s", sum).when(f.Changed)
				}
			}
			if f.Executable() && !p.owned(f.Path) {
				if head := p.head(f.Path, 1024); bytes.HasPrefix(head, []byte("\x7fELF")) && bytes.Contains(head, []byte("UPX!")) {
					p.add(medium, "T1027.002", "A program that is not from a package is packed").program(f.Path).shows("packed with UPX").when(f.Changed)
				}
			}
		}
		if p.Live && p.Indicators.HasHashes() {
			p.runningHashes()
		}
	},
}

// runningHashes covers the programs that the walk cannot reach.
func (p *Pass) runningHashes() {
	for _, proc := range p.processes() {
		if proc.Deleted || proc.Contained {
			if sum := p.listedHash(os.Open(proc.Proc("exe"))); sum != "" {
				p.process(proc, critical, "T1105", "A running program has a listed hash", sum)
			}
		}
	}
}

func (p *Pass) listedHash(f *os.File, err error) string {
	if err != nil {
		p.Unseen(err)
		return ""
	}
	defer f.Close()
	sums := []hash.Hash{sha256.New(), sha1.New(), md5.New()}
	_, err = io.Copy(io.MultiWriter(sums[0], sums[1], sums[2]), io.LimitReader(f, maxHashed))
	p.Unseen(err)
	for _, sum := range sums {
		if text := hex.EncodeToString(sum.Sum(nil)); p.Indicators.Hash(text) {
			return text
		}
	}
	return ""
}
