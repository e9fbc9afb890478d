package config

import (
	"cmp"
	"time"
)

// Sandbox is the [sandbox] table. Its paths are as written: pass them through [Config.Path].
type Sandbox struct {
	Backend           string `json:"backend,omitempty" enum:"auto,docker,containerd,builtin"`
	DockerHost        string `json:"docker_host,omitempty"`
	ContainerdAddress string `json:"containerd_address,omitempty"`
	HostImage         bool   `json:"host_image,omitempty"`

	Warm          int `json:"warm,omitempty" min:"0" max:"64"`
	MaxConcurrent int `json:"max_concurrent,omitempty" min:"1" max:"1024"`
	MaxQueued     int `json:"max_queued,omitempty" min:"0" max:"65536"`

	Timeout   Duration `json:"timeout,omitempty"`
	MemoryMB  int64    `json:"memory_mb,omitempty" min:"64" max:"1048576"`
	CPUs      int      `json:"cpus,omitempty" min:"1" max:"1024"`
	YaraRules []string `json:"yara_rules,omitempty"`

	Tests SandboxTests `json:"tests,omitzero"`
}

// SandboxTests is the [sandbox.tests] table.
type SandboxTests struct {
	Image      string   `json:"image,omitempty"`
	Mounts     []string `json:"mounts,omitempty"`
	Timeout    Duration `json:"timeout,omitempty"`
	MaxTimeout Duration `json:"max_timeout,omitempty"`
	MemoryMB   int64    `json:"memory_mb,omitempty" min:"64" max:"1048576"`
	ScratchMB  int64    `json:"scratch_mb,omitempty" min:"1" max:"1048576"`
}

func defaultSandbox() Sandbox {
	return Sandbox{
		Backend: "auto", HostImage: true,
		Warm: 3, MaxConcurrent: 4, MaxQueued: 64,
		Timeout: Duration(2 * time.Minute), MemoryMB: 2048, CPUs: 2,
		Tests: SandboxTests{Timeout: Duration(5 * time.Minute), MaxTimeout: Duration(time.Hour), MemoryMB: 4096, ScratchMB: 2048},
	}
}

func (s *Sandbox) override(flags Flags, getenv Getenv) (err error) {
	s.DockerHost = cmp.Or(getenv("DOCKER_HOST"), s.DockerHost)
	s.ContainerdAddress = cmp.Or(getenv("CONTAINERD_ADDRESS"), s.ContainerdAddress)
	s.Backend, err = choose("sandbox back end", []string{"auto", "docker", "containerd", "builtin"},
		flags.Sandbox, getenv("GLOVEBOX_SANDBOX"), s.Backend)
	return err
}
