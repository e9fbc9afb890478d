package checks

import (
	"encoding/json"
	"fmt"
	"path"
	"slices"
	"strings"
)

var containers = Check{
	Name: "containers", Title: "Containers that can take over the host, and open daemon ports",
	Advice: "Find who started it. Whoever controls such a container, or such a port, is root on the host.",
	Run: func(p *Pass) {
		for _, name := range p.glob("/var/lib/docker/containers/*/hostconfig.json") {
			p.dockerContainer(name)
		}
		for _, name := range p.glob("/run/containerd/io.containerd.runtime.v2.task/*/*/config.json", "/run/containers/storage/overlay-containers/*/userdata/config.json") {
			if !strings.Contains(name, "/moby/") { // Docker's are judged above
				p.ociContainer(name)
			}
		}
		for _, name := range p.glob("/etc/kubernetes/manifests/*") {
			var powers []string
			for _, line := range p.lines(name) {
				if source, mounts := strings.CutPrefix(line, "path: "); line == "privileged: true" || mounts && takesOver(strings.Trim(source, `"'`)) {
					powers = append(powers, line)
				}
			}
			p.container(name, path.Base(name), powers)
		}
		for _, name := range append(p.glob("/etc/docker/daemon.json", "/etc/default/docker"), p.units("service")...) {
			for number, line := range p.lines(name) {
				if strings.Contains(name, "docker") && strings.Contains(line, "tcp://") && !containsAny(line, "tcp://127.", "tcp://localhost") && !strings.Contains(p.read(name), "tlsverify") {
					p.add(high, "T1610", "The Docker daemon listens on the network with no authentication").at(name, number).shows("%s", line).when(p.modified(name))
				}
			}
		}
	},
}

func takesOver(source string) bool {
	return oneOf(path.Clean(source), "/", "/etc", "/root", "/proc", "/dev") || hasAnySuffix(source, "/docker.sock", "/containerd.sock", "/crio.sock", "/podman.sock")
}

func (p *Pass) decode(name string, into any) {
	if text := p.read(name); text != "" {
		if err := json.Unmarshal([]byte(text), into); err != nil {
			p.Unseen(fmt.Errorf("%s: %w", name, err))
		}
	}
}

func mountPowers(sources []string) (powers []string) {
	for _, source := range sources {
		if takesOver(source) {
			powers = append(powers, "mounts "+source)
		}
	}
	return powers
}

func (p *Pass) dockerContainer(name string) {
	var config struct {
		Name   string
		Config struct{ Image string }
	}
	var hostConfig struct {
		Privileged bool
		Binds      []string
		Mounts     []struct{ Source string }
	}
	p.decode(name, &hostConfig)
	p.decode(path.Dir(name)+"/config.v2.json", &config)
	var sources []string
	for _, bind := range hostConfig.Binds {
		source, _, _ := strings.Cut(bind, ":")
		sources = append(sources, source)
	}
	for _, m := range hostConfig.Mounts {
		sources = append(sources, m.Source)
	}
	powers := mountPowers(sources)
	if hostConfig.Privileged {
		powers = append(powers, "privileged")
	}
	p.container(name, config.Name+" "+config.Config.Image, powers)
}

func (p *Pass) ociContainer(name string) {
	var spec struct {
		Hostname string
		Process  struct{ Capabilities struct{ Bounding []string } }
		Mounts   []struct{ Source string }
	}
	p.decode(name, &spec)
	var sources []string
	for _, m := range spec.Mounts {
		sources = append(sources, m.Source)
	}
	powers := mountPowers(sources)
	if slices.Contains(spec.Process.Capabilities.Bounding, "CAP_SYS_MODULE") {
		powers = append(powers, "privileged")
	}
	p.container(name, spec.Hostname, powers)
}

// container is mild about one power that is not new, since plugins and monitors need such.
func (p *Pass) container(file, label string, powers []string) {
	if len(powers) == 0 {
		return
	}
	severity, all := medium, strings.Join(powers, ", ")
	if p.fact("container", label, all) || len(powers) > 1 && slices.Contains(powers, "mounts /") {
		severity = high
	}
	p.add(severity, "T1611", "A container can take over the host").logged(file, 0).shows("%s: %s", strings.TrimSpace(label), all).when(p.modified(file))
}
