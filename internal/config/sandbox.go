package config

import "cmp"

// Sandbox is the [sandbox] table.
type Sandbox struct {
	Backend           string `json:"backend,omitempty" enum:"auto,docker,containerd,builtin"`
	DockerHost        string `json:"docker_host,omitempty"`
	ContainerdAddress string `json:"containerd_address,omitempty"`
}

func defaultSandbox() Sandbox { return Sandbox{Backend: "auto"} }

func (s *Sandbox) override(flags Flags, getenv Getenv) (err error) {
	s.DockerHost = cmp.Or(getenv("DOCKER_HOST"), s.DockerHost)
	s.ContainerdAddress = cmp.Or(getenv("CONTAINERD_ADDRESS"), s.ContainerdAddress)
	s.Backend, err = choose("sandbox back end", []string{"auto", "docker", "containerd", "builtin"},
		flags.Sandbox, getenv("GLOVEBOX_SANDBOX"), s.Backend)
	return err
}
