package checks

import (
	"path"
	"slices"
	"strings"

	"glovebox/engines/assess/internal/command"
	"glovebox/engines/assess/report"
)

var cron = Check{
	Name: "cron", Title: "Cron, anacron and at jobs",
	Advice: "Read the script; if nobody here put it there, quarantine it.",
	Run: func(p *Pass) {
		for _, name := range p.glob("/etc/crontab", "/etc/cron.d/*") {
			p.crontab(name, "", 5)
		}
		for _, name := range p.glob("/var/spool/cron/*", "/var/spool/cron/crontabs/*", "/var/spool/cron/tabs/*", "/etc/crontabs/*") {
			p.crontab(name, path.Base(name), 5)
		}
		for _, name := range p.glob("/etc/anacrontab") {
			p.crontab(name, "root", 3)
		}
		p.hooks(hook{what: "A periodic script", attack: "T1053.003"}, p.glob("/etc/cron.hourly/*", "/etc/cron.daily/*", "/etc/cron.weekly/*", "/etc/cron.monthly/*", "/etc/cron.yearly/*", "/etc/periodic/*/*")...)
		p.hooks(hook{what: "An at job", attack: "T1053.002"}, p.glob("/var/spool/cron/atjobs/[^.]*", "/var/spool/at/[^.]*")...)
	},
}

// crontab reads a table whose lines have timeFields, then a user unless owner is set, then a command.
func (p *Pass) crontab(name, owner string, timeFields int) {
	if p.standing(name) == pristine {
		return
	}
	for i, raw := range strings.Split(p.read(name), "\n") {
		line := strings.TrimSpace(strings.TrimPrefix(raw, "\ufeff"))
		words := strings.Fields(line)
		if len(words) == 0 || line[0] == '#' {
			continue
		}
		skip, user := timeFields, owner
		if line[0] == '@' && timeFields == 5 {
			skip = 1
		}
		if owner == "" && len(words) > skip {
			user, skip = words[skip], skip+1
		}
		var f *Finding
		if !strings.ContainsAny(line[:1], "*@-0123456789") {
			// Redis and others can be made to write their data here, with a job somewhere in it.
			f = p.judge(line, "T1053.003", "A cron line")
		} else if len(words) > skip {
			f = p.cronJob(name, user, line, strings.Join(words[skip:], " "))
		}
		if f != nil {
			f.at(name, i+1).shows("%s", line).switchable(report.CronLine, raw).when(p.modified(name))
		}
	}
}

func (p *Pass) cronJob(table, user, line, text string) *Finding {
	differs, starts := p.fact("cron_job", table+": "+line, ""), command.Judge(text).Starts
	if f := p.judge(text, "T1053.003", "A cron line"); f != nil {
		return f
	}
	account, _ := p.Account(user)
	switch {
	case user == "root" && slices.ContainsFunc(starts, p.userWritable):
		return p.starting(p.add(medium, "T1053.003", "Root's cron runs a file that another user can change"), starts)
	case differs && account.Service():
		return p.starting(p.add(high, "T1053.003", "A service account has a new cron job"), starts)
	case differs:
		return p.starting(p.add(medium, "T1053.003", "A cron job is new"), starts)
	}
	return nil
}

var unitFolders = []string{"/etc/systemd/system", "/run/systemd/system", "/run/systemd/transient", "/usr/local/lib/systemd/system", "/usr/lib/systemd/system", "/lib/systemd/system",
	"/etc/systemd/user", "/usr/lib/systemd/user", "~/.config/systemd/user", "~/.local/share/systemd/user"}

// units returns the unit files and drop-ins of these types that are not as a package shipped them.
func (p *Pass) units(types ...string) []string {
	var patterns []string
	for _, dir := range unitFolders {
		for _, kind := range types {
			patterns = append(patterns, dir+"/*."+kind, dir+"/*"+kind+".d/*.conf", dir+"/*.wants/*."+kind)
		}
	}
	return slices.DeleteFunc(p.glob(patterns...), func(name string) bool { return p.standing(name) == pristine })
}

// unit reports a unit's gravest line, so that one finding stands for the one file.
func (p *Pass) unit(name string) (f *Finding, starts []string) {
	for number, line := range p.lines(name) {
		key, value, _ := strings.Cut(line, "=")
		switch key = strings.TrimSpace(key); {
		case strings.HasPrefix(key, "Exec"):
			value = strings.TrimLeft(strings.TrimSpace(value), "@-:+!")
			if starts = append(starts, command.Judge(value).Starts...); f == nil {
				f = p.judge(value, "T1543.002", "A systemd unit")
			}
		case key == "Environment" && f == nil:
			_, library, preloads := strings.Cut(strings.ReplaceAll(value, "LD_AUDIT=", "LD_PRELOAD="), "LD_PRELOAD=")
			if library, _, _ = strings.Cut(strings.Trim(library, `"'`), " "); preloads && p.standing(strings.Trim(library, `"'`)) != pristine {
				f = p.starting(p.add(high, "T1574.006", "A systemd unit preloads a library that is not from a package"), []string{library})
			}
		}
		if f != nil && f.Path == "" {
			f.at(name, number).shows("%s", line)
		}
	}
	return f, starts
}

func (p *Pass) switchableUnit(f *Finding, name string) {
	f.switchable(report.Unit, p.digest(name)).when(p.modified(name))
}

var systemdUnits = Check{
	Name: "systemd_units", Title: "Services and their overrides",
	Run: func(p *Pass) {
		for _, name := range p.units("service") {
			f, starts := p.unit(name)
			// What lies in /run is made anew at each boot, under changing names.
			if differs := !strings.HasPrefix(name, "/run/") && p.differs("unit", name); f == nil && differs {
				f = p.starting(p.add(medium, "T1543.002", "A systemd unit is new or changed"), starts).at(name, 0).shows("%v; it starts %s", p.standing(name), strings.Join(starts, ", "))
			}
			if f != nil {
				p.switchableUnit(f, name)
			}
		}
	},
}

var systemdTriggers = Check{
	Name: "systemd_triggers", Title: "Timers, path and socket units, and generators",
	Advice: "A generator runs as root at every boot and reload: if nobody here put it there, quarantine it.",
	Run: func(p *Pass) {
		services := p.units("service")
		for _, name := range p.units("timer", "path", "socket") {
			f, _ := p.unit(name)
			differs := !strings.HasPrefix(name, "/run/") && p.differs("unit", name)
			target := strings.TrimSuffix(path.Base(name), path.Ext(name)) + ".service"
			for _, line := range p.lines(name) {
				if named := valueOf("unit", "service")(line); named != nil {
					target = named[0]
				}
			}
			if i := slices.IndexFunc(services, func(s string) bool { return path.Base(s) == target }); f == nil && i >= 0 {
				// The service's own finding is the other check's to make.
				if bad, _ := NewPass(p.Context, p.Env, p.Check).unit(services[i]); bad != nil {
					f = p.add(bad.Severity, "T1053.006", "A trigger starts a suspicious service").at(name, 0).shows("it starts %s: %s", services[i], bad.Evidence)
					f.Starts, f.Peers = bad.Starts, bad.Peers
				}
			}
			if f == nil && differs {
				f = p.add(medium, "T1053.006", "A timer or another trigger is new or changed").at(name, 0).shows("it starts %s", target)
			}
			if f != nil {
				p.switchableUnit(f, name)
			}
		}
		generators := p.glob("/etc/systemd/*-generators/*", "/run/systemd/*-generators/*", "/usr/local/lib/systemd/*-generators/*", "/usr/lib/systemd/*-generators/*", "/lib/systemd/*-generators/*")
		p.hooks(hook{what: "A systemd generator", attack: "T1543.002", unowned: medium}, generators...)
	},
}
