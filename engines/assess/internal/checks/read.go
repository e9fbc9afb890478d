package checks

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"iter"
	"path"
	"slices"
	"strings"
	"syscall"
	"time"

	"glovebox/engines/assess/internal/command"
	"glovebox/engines/assess/internal/host"
	"glovebox/engines/assess/report"
)

// glob returns the regular files that the patterns match, each once, by their real paths. A
// pattern that starts with ~ is tried in every home.
func (p *Pass) glob(patterns ...string) (files []string) {
	seen := map[string]bool{}
	for _, name := range p.names(patterns...) {
		real, err := p.Resolve(name)
		if err != nil || seen[real] {
			p.Unseen(err)
			continue
		}
		seen[real] = true
		if info, err := p.Lstat(real); err == nil && info.Mode().IsRegular() {
			files = append(files, real)
		}
	}
	return files
}

// names is glob for entries of any kind, with the last symlink not followed.
func (p *Pass) names(patterns ...string) (names []string) {
	for _, pattern := range patterns {
		bases := []string{""}
		if rest, inHomes := strings.CutPrefix(pattern, "~"); inHomes {
			bases, pattern = p.homes(), rest
		}
		for _, base := range bases {
			matches, err := p.Glob(escapeGlob(base) + pattern)
			p.Unseen(err)
			names = append(names, matches...)
		}
	}
	return names
}

func escapeGlob(name string) string {
	return strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`).Replace(name)
}

// homes includes those with no account, as a directory service's users have.
func (p *Pass) homes() []string {
	homes := append(p.names("/home/*"), "/root")
	for _, a := range p.accounts() {
		homes = append(homes, path.Clean("/"+a.Home))
	}
	slices.Sort(homes)
	return slices.Compact(homes)
}

func (p *Pass) accounts() []host.Account {
	all, err := p.Accounts()
	p.Unseen(err)
	return all
}

func (p *Pass) read(name string) string {
	text, err := p.Read(name)
	p.Unseen(err)
	return text
}

// lines yields a file's logical lines by their first line's number, trimmed, with continued
// lines joined, and without blank lines and comments. A binary file has none.
func (p *Pass) lines(name string) iter.Seq2[int, string] {
	text := strings.TrimPrefix(p.read(name), "\ufeff")
	return func(yield func(int, string) bool) {
		if strings.HasPrefix(text, "\x7fELF") {
			return
		}
		var joined strings.Builder
		number, first := 0, 0
		for line := range strings.Lines(text + "\n\n") {
			if number++; joined.Len() == 0 {
				first = number
			}
			if line = strings.TrimSpace(line); strings.HasPrefix(line, "#") {
				continue
			}
			part, continues := strings.CutSuffix(line, `\`)
			if joined.WriteString(part); continues || joined.Len() == 0 {
				continue
			}
			if !yield(first, joined.String()) {
				return
			}
			joined.Reset()
		}
	}
}

// standing is a file's relation to the package databases.
type standing int

const (
	unowned standing = iota
	changed
	pristine
)

func (s standing) String() string {
	return [...]string{"no package owns it", "it differs from its package", "as its package shipped it"}[s]
}

func (p *Pass) standing(name string) standing {
	db, err := p.Packages()
	p.Unseen(err)
	real, _ := p.Resolve(name)
	if _, owned := db.Lookup(real); !owned {
		return unowned
	}
	same, err := db.Unchanged(real)
	if p.Unseen(err); same || err != nil { // what cannot be read is a gap, not an accusation
		return pristine
	}
	return changed
}

// ownershipKnown is false, and makes the check partial, on a host with no package database.
func (p *Pass) ownershipKnown() bool {
	db, _ := p.Packages()
	if db.Empty() {
		p.Unseen(errors.New("there is no dpkg, rpm or apk database to say which files are the system's own"))
	}
	return !db.Empty()
}

// digest is a short hash of a file, or "" if it cannot be read.
func (p *Pass) digest(name string) string {
	f, err := p.Open(name)
	if err != nil {
		p.Unseen(err)
		return ""
	}
	defer f.Close()
	sum := sha256.New()
	_, err = io.Copy(sum, io.LimitReader(f, maxHashed))
	p.Unseen(err)
	return fmt.Sprintf("%.8x", sum.Sum(nil))
}

const maxHashed = 512 << 20

// differs records a file as a fact, and reports whether it is new or changed since the baseline.
func (p *Pass) differs(kind, name string) bool {
	digest := p.digest(name)
	return digest != "" && p.fact(kind, name, digest)
}

func (p *Pass) modified(name string) time.Time {
	if info, err := p.Stat(name); err == nil {
		return info.ModTime()
	}
	return time.Time{}
}

// userWritable reports whether someone other than root can change what is at name.
func (p *Pass) userWritable(name string) bool {
	info, err := p.Stat(name)
	if err != nil {
		return false
	}
	st, _ := info.Sys().(*syscall.Stat_t)
	root, _ := p.Stat("/") // an image that was unpacked without root belongs to one user throughout
	rootStat, _ := root.Sys().(*syscall.Stat_t)
	return info.Mode()&0o002 != 0 || st.Uid != 0 && st.Uid != rootStat.Uid
}

// judge reports a command that is bad, names an indicator, or starts something hidden. It
// returns nil for any other.
func (p *Pass) judge(text, attack, what string) *Finding {
	v := command.Judge(text)
	var f *Finding
	if indicator, listed := p.Indicators.Find(text); listed {
		f = p.add(high, attack, what+" names a listed indicator")
		if !path.IsAbs(indicator) {
			v.Hosts = append(v.Hosts, indicator)
		}
	} else if v.Bad != "" {
		f = p.add(high, attack, what+" "+v.Bad)
	} else if v.Odd {
		f = p.add(medium, attack, what+" starts a program from a hidden folder")
	} else if why := p.startsBadScript(v.Starts); why != "" {
		f = p.add(high, attack, what+" starts a script that "+why)
	} else {
		return nil
	}
	f.Peers = slices.Compact(v.Hosts)
	return p.starting(f.shows("%s", text), v.Starts)
}

// startsBadScript looks one step further, into scripts that no package vouches for.
func (p *Pass) startsBadScript(programs []string) string {
	for _, program := range programs {
		if info, err := p.Stat(program); err != nil || info.Size() > 256<<10 || p.standing(program) == pristine {
			continue
		}
		for _, line := range p.lines(program) {
			// A script that works in a temporary folder is ordinary.
			if why := command.Judge(line).Bad; why != "" && !strings.HasPrefix(why, "starts") {
				return why
			}
		}
	}
	return ""
}

// starting notes the programs that a finding starts, other than the system's own, and sends
// the first that exists through triage.
func (p *Pass) starting(f *Finding, programs []string) *Finding {
	for _, program := range programs {
		if p.standing(program) == pristine {
			continue
		}
		real, err := p.Resolve(program)
		if err != nil {
			real = program
		} else if f.Program == "" {
			f.Program = real
		}
		f.Starts = append(f.Starts, real)
	}
	return f
}

// hook is a kind of file from which the system runs commands.
type hook struct {
	what, attack string
	// commands returns those in one line. If it is nil, the line is one.
	commands func(line string) []string
	// unowned, if set, is the severity of a file that has commands and that no package vouches for.
	unowned report.Severity
}

// hooks examines those of the files that are not as a package shipped them.
func (p *Pass) hooks(h hook, files ...string) {
	for _, name := range files {
		standing := p.standing(name)
		if standing == pristine {
			continue
		}
		before, hasCommands := len(p.Findings), h.commands == nil
		for number, line := range p.lines(name) {
			commands := []string{line}
			if h.commands != nil {
				commands = h.commands(line)
			}
			for _, text := range commands {
				hasCommands = true
				if f := p.judge(text, h.attack, h.what); f != nil {
					f.at(name, number).when(p.modified(name))
				}
			}
		}
		switch differs := p.differs("startup_file", name); {
		case len(p.Findings) > before || !hasCommands:
		case differs:
			p.add(medium, h.attack, h.what+" is new or changed").at(name, 0).shows("%v; SHA-256 begins %s", standing, p.digest(name)).when(p.modified(name))
		case h.unowned != "":
			p.add(h.unowned, h.attack, h.what+" is not from a package").at(name, 0).shows("%v", standing).when(p.modified(name))
		}
	}
}

// valueOf returns a commands function for lines of the form KEY=COMMAND.
func valueOf(keys ...string) func(string) []string {
	return func(line string) []string {
		key, value, _ := strings.Cut(line, "=")
		if slices.Contains(keys, strings.ToLower(strings.TrimSpace(key))) {
			return []string{strings.TrimSpace(value)}
		}
		return nil
	}
}

func hasAnyPrefix(s string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(s, prefix) })
}

func hasAnySuffix(s string, suffixes ...string) bool {
	return slices.ContainsFunc(suffixes, func(suffix string) bool { return strings.HasSuffix(s, suffix) })
}

func containsAny(s string, parts ...string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(s, part) })
}

func oneOf(s string, choices ...string) bool { return slices.Contains(choices, s) }
