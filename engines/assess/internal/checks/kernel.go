package checks

import (
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	"glovebox/engines/assess/internal/command"
	"glovebox/engines/assess/internal/host"
)

const rootkitAdvice = "A compromised kernel can lie to every check: assess this host's disk from another machine, with --root."

var kernelModules = Check{
	Name: "kernel_modules", Title: "Kernel modules, loaded and on disk", Advice: rootkitAdvice,
	Wants: func(e *Env, f *host.File) bool {
		return f.Regular() && hasAnySuffix(f.Path, ".ko", ".ko.xz", ".ko.zst", ".ko.gz") && !e.owned(f.Path) && !strings.Contains(f.Path, "/dkms/")
	},
	Run: func(p *Pass) {
		for _, f := range p.Files {
			if command.Writable(f.Path) || command.Hidden(f.Path) {
				p.add(high, "T1547.006", "A kernel module lies in a temporary or hidden folder").program(f.Path).shows("%d bytes", f.Size).when(f.Changed)
			} else if strings.Contains(f.Path, "/lib/modules/") && p.ownershipKnown() {
				p.add(medium, "T1547.006", "A kernel module is not from a package").program(f.Path).shows("%d bytes", f.Size).when(f.Changed)
			}
		}
		p.hooks(hook{what: "A modprobe rule", attack: "T1547.006", commands: func(line string) []string {
			if words := strings.Fields(line); len(words) > 2 && oneOf(words[0], "install", "remove") {
				return []string{strings.Join(words[2:], " ")}
			}
			return nil
		}}, p.glob("/etc/modprobe.d/*", "/usr/lib/modprobe.d/*", "/lib/modprobe.d/*")...)
		for _, name := range p.glob("/etc/modules", "/etc/modules-load.d/*", "/usr/lib/modules-load.d/*") {
			for number, module := range p.lines(name) {
				if p.standing(name) != pristine && p.fact("module_at_boot", module, "") {
					p.add(medium, "T1547.006", "A module is newly loaded at boot").at(name, number).shows("%s", module).when(p.modified(name))
				}
			}
		}
		if p.Live {
			p.loadedModules()
		}
	},
}

// moduleTable maps each module in /proc/modules to its taint flags.
func (p *Pass) moduleTable() map[string]string {
	table := map[string]string{}
	for _, line := range p.lines("/proc/modules") {
		name, _, _ := strings.Cut(line, " ")
		_, flags, _ := strings.Cut(line, "(")
		table[name] = strings.TrimSuffix(flags, ")")
	}
	return table
}

func (p *Pass) loadedModules() {
	table, explained := p.moduleTable(), false
	for name, flags := range table {
		foreign := strings.ContainsAny(flags, "OE")
		explained = explained || foreign
		if differs := p.fact("module", name, flags); foreign && (differs || !hasAnyPrefix(name, "nvidia", "zfs", "spl", "znvpair", "zcommon", "zunicode", "zavl", "zlua", "zzstd", "icp", "vbox", "wireguard", "falco", "ena", "gve")) {
			p.add(medium, "T1547.006", "A module from outside the kernel's tree is loaded").shows("%s (%s)", name, flags)
		}
	}
	// Only a loadable module has an initstate. A second read rules out one that came meanwhile.
	for _, state := range p.names("/sys/module/*/initstate") {
		name := path.Base(path.Dir(state))
		if _, listed := table[name]; !listed {
			if _, listed = p.moduleTable()[name]; !listed && p.read(state) != "" {
				p.add(critical, "T1014", "A module is loaded, but missing from the list of modules").at(path.Dir(state), 0).shows("%s", name)
			}
		}
	}
	const outOfTree, unsigned = 1 << 12, 1 << 13
	if taint, _ := strconv.Atoi(strings.TrimSpace(p.read("/proc/sys/kernel/tainted"))); taint&(outOfTree|unsigned) != 0 && !explained {
		p.add(medium, "T1014", "The kernel is tainted by a module that is not listed").shows("taint %d; a module that was since unloaded does this too", taint).keyed("taint")
	}
}

var kernelHooks = Check{
	Name: "kernel_hooks", Title: "BPF programs, and helpers that the kernel runs", Advice: rootkitAdvice,
	Run: func(p *Pass) {
		for _, name := range p.glob("/etc/sysctl.conf", "/etc/sysctl.d/*") {
			for number, line := range p.lines(name) {
				for _, value := range valueOf("kernel.core_pattern", "kernel.modprobe")(line) {
					if strings.HasPrefix(value, "|") || strings.Contains(line, "modprobe") {
						p.kernelHelper(name, number, strings.TrimPrefix(value, "|"))
					}
				}
			}
		}
		if !p.Live {
			return
		}
		if program, piped := strings.CutPrefix(p.read("/proc/sys/kernel/core_pattern"), "|"); piped {
			p.kernelHelper("/proc/sys/kernel/core_pattern", 0, program)
		}
		p.kernelHelper("/proc/sys/kernel/modprobe", 0, p.read("/proc/sys/kernel/modprobe"))
		for _, name := range p.glob("/proc/sys/fs/binfmt_misc/*") {
			if path.Base(name) != "register" {
				_, program, _ := strings.Cut(p.read(name), "interpreter ")
				p.kernelHelper(name, 0, program)
			}
		}
		for _, name := range p.names("/sys/fs/bpf/*") {
			if p.fact("bpf_pin", name, "") {
				p.add(low, "T1014", "A BPF object is newly pinned").at(name, 0).shows("%s", name)
			}
		}
		for _, proc := range p.processes() {
			holds := slices.ContainsFunc(slices.Collect(maps.Values(proc.FDs)), func(fd string) bool { return containsAny(fd, "anon_inode:bpf-prog", "anon_inode:bpf_link") })
			if holds && !p.vouched(proc) && !hasAnyPrefix(identity(proc), "cilium", "falco", "tetragon", "calico", "systemd", "runc", "crun") {
				p.process(proc, medium, "T1014", "A program that is not from a package holds a BPF program", proc.Exe)
			}
		}
	},
}

// kernelHelper judges a program that the kernel runs as root. One that does not exist is no
// finding: in a container the setting is the outer host's.
func (p *Pass) kernelHelper(source string, line int, text string) {
	words := strings.Fields(text)
	if len(words) == 0 {
		return
	}
	f := p.judge(strings.Join(words, " "), "T1546", "A helper of the kernel's")
	if _, err := p.Stat(words[0]); f == nil && err == nil && p.standing(words[0]) != pristine {
		f = p.starting(p.add(medium, "T1546", "The kernel runs a helper that is not from a package"), words[:1]).shows("%s", words[0])
	}
	if f != nil {
		f.at(source, line)
	}
}
