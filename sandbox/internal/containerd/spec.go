package containerd

import (
	"context"
	"os"
	"strings"

	"github.com/containerd/containerd/v2/contrib/seccomp"
	"github.com/containerd/containerd/v2/core/containers"
	"github.com/containerd/containerd/v2/pkg/oci"
	"github.com/opencontainers/runtime-spec/specs-go"

	"glovebox/sandbox/internal/box"
	"glovebox/sandbox/internal/wire"
)

// hardening changes the default specification, which has new namespaces and so no network.
// It avoids the options that read the image's files, since those need root.
func hardening(plan box.Plan, env []string) []oci.SpecOpts {
	const period = 100_000
	setup := plan.Setup
	options := []oci.SpecOpts{
		oci.WithProcessArgs(plan.Init...),
		oci.WithEnv(env),
		oci.WithHostname(wire.Hostname),
		oci.WithRootFSReadonly(),
		oci.WithNoNewPrivileges,
		oci.WithCapabilities(nil),
		seccomp.WithDefaultProfile(), // after the capabilities, which it reads
		oci.WithMemoryLimit(uint64(setup.Memory)),
		oci.WithPidsLimit(int64(setup.Processes)),
		oci.WithCPUCFS(period*int64(setup.CPUs), period),
		oci.WithoutRunMount,
		oci.WithMounts(mounts(setup.Mounts)),
		func(_ context.Context, _ oci.Client, _ *containers.Container, s *oci.Spec) error {
			s.Process.User = specs.User{UID: wire.Nobody, GID: wire.Nobody}
			s.Process.Rlimits = []specs.POSIXRlimit{{Type: "RLIMIT_NOFILE", Hard: 4096, Soft: 4096}}
			return nil
		},
	}
	v2 := exists("/sys/fs/cgroup/cgroup.controllers")
	if v2 { // without it the container would see the machine's cgroup as its own
		options = append(options, oci.WithLinuxNamespace(specs.LinuxNamespace{Type: specs.CgroupNamespace}))
	}
	if v2 || exists("/sys/fs/cgroup/memory/memory.memsw.limit_in_bytes") {
		options = append(options, oci.WithMemorySwap(setup.Memory))
	}
	return options
}

func mounts(planned []wire.Mount) []specs.Mount {
	// The first process reads there whether memory ran out.
	all := []specs.Mount{{Destination: "/sys/fs/cgroup", Type: "cgroup", Source: "cgroup", Options: []string{"ro", "nosuid", "nodev", "noexec"}}}
	for _, m := range planned {
		if m.Source != "" {
			all = append(all, specs.Mount{Destination: m.Target, Type: "bind", Source: m.Source, Options: []string{"bind", "ro", "nosuid", "nodev"}})
		} else {
			all = append(all, specs.Mount{Destination: m.Target, Type: "tmpfs", Source: "tmpfs", Options: strings.Split(box.ScratchOptions(m), ",")})
		}
	}
	return all
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
