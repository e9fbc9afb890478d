package sandbox_test

import (
	"context"
	"errors"
	"net"
	"os"
	"strings"
	"testing"
	"time"

	"glovebox/internal/hint"
	"glovebox/internal/testenv"
	"glovebox/sandbox"
)

func shell(script string) sandbox.Spec {
	return sandbox.Spec{Image: sandbox.Host, Argv: []string{"sh", "-c", script}}
}

func TestWarmContainersServeOneJobEach(t *testing.T) {
	onEach(t, func(t *testing.T, o sandbox.Options, engine *testenv.Engine) {
		o.Warm = 2
		s := open(t, o)
		if n := containers(t, engine); n != 0 {
			t.Fatalf("%d containers before the first job", n)
		}
		full := func() { testenv.Eventually(t, "the pool is full", func() bool { return containers(t, engine) == 2 }) }
		spec := shell("ls /tmp /input; touch /tmp/mark")
		for _, name := range []string{"first", "second", "third"} {
			spec.Inputs = input(name, nil)
			works(t, s, spec, "/input:\n"+name+"\n\n/tmp:\n")
			full()
		}
		// A warm container's first process is older than the job. Field 22 is a start time in ticks.
		testenv.Eventually(t, "a job gets a container that was waiting", func() bool {
			time.Sleep(time.Second)
			return run(t, s, shell("test $(($(cut -d' ' -f22 /proc/$$/stat) - $(cut -d' ' -f22 /proc/1/stat))) -gt 80")).ExitCode == 0
		})
	})
}

func TestJobsQueueAndAreThenRefused(t *testing.T) {
	testenv.Namespaces(t)
	o := options(t, nil)
	o.Concurrent, o.Queue = 1, 1
	s := open(t, o)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	blocker, results := make(chan error), make(chan error)
	go func() { _, err := s.Run(ctx, shell("sleep 600")); blocker <- err }()
	testenv.Eventually(t, "the first job runs", func() bool { return containers(t, nil) == 1 })
	for range 2 {
		go func() { _, err := s.Run(t.Context(), shell("true")); results <- err }()
	}
	if err := <-results; !errors.Is(err, sandbox.ErrBusy) || !strings.Contains(hint.From(err), "max_queued") {
		t.Errorf("past the queue: %v", err)
	}
	cancel()
	if err := <-blocker; !errors.Is(err, context.Canceled) {
		t.Errorf("the first job: %v", err)
	}
	if err := <-results; err != nil {
		t.Errorf("the queued job: %v", err)
	}
}

func TestEngineRestart(t *testing.T) {
	for _, name := range []string{sandbox.Docker, sandbox.Containerd} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			engine := testenv.OwnEngine(t, name)
			o := options(t, engine)
			o.Warm = 2
			s := open(t, o)
			works(t, s, shell("echo before"), "before\n")
			testenv.Eventually(t, "the pool is full", func() bool { return must(engine.Running()) == 2 })

			// The socket is a mount, so this job starts cold and the pool is left to die waiting.
			spec := probe(t, "dial", "unix", sandbox.SocketPath)
			spec.Socket = must(testenv.SharedDir()) + "/s"
			l := must(net.Listen("unix", spec.Socket))
			defer l.Close()
			if err := os.Chmod(spec.Socket, 0o666); err != nil {
				t.Fatal(err)
			}
			ended := make(chan error)
			go func() { _, err := s.Run(t.Context(), spec); ended <- err }()
			held := must(l.Accept())
			engine.Stop()
			held.Close()
			// containerd's shims outlive it, so there the job ends well.
			if err := <-ended; name == sandbox.Docker && (err == nil || !strings.Contains(err.Error(), "was docker restarted")) || name == sandbox.Containerd && err != nil {
				t.Errorf("the interrupted job: %v", err)
			}
			if _, err := s.Run(t.Context(), shell("true")); !strings.Contains(hint.From(err), "systemctl start "+name) {
				t.Errorf("while it is down: %v", err)
			}
			if err := engine.Start(); err != nil {
				t.Fatal(err)
			}
			works(t, s, shell("echo after"), "after\n")
			if err := s.Close(); err != nil || containers(t, engine) != 0 {
				t.Errorf("%v; %d containers are left", err, containers(t, engine))
			}
		})
	}
}

func TestChoose(t *testing.T) {
	dir := t.TempDir()
	absent := dir + "/absent"
	for want, o := range map[string]sandbox.Options{
		sandbox.Docker:     {DockerHost: "unix://" + dir, ContainerdAddress: dir},
		sandbox.Containerd: {DockerHost: absent, ContainerdAddress: dir},
		sandbox.Builtin:    {DockerHost: absent, ContainerdAddress: absent},
	} {
		if got := o.Choose(); got != want {
			t.Errorf("%+v: got %s, want %s", o, got, want)
		}
	}
	_, err := sandbox.Open(t.Context(), sandbox.Options{DockerHost: "ssh://engine.invalid", ContainerdAddress: absent, Dir: dir})
	if err == nil || !strings.Contains(err.Error(), "not a Unix socket") {
		t.Errorf("an engine on another machine: %v", err)
	}
}

func TestInputPastTheLimitIsRefusedUnread(t *testing.T) {
	testenv.Namespaces(t)
	spec := shell("true")
	spec.Inputs = []sandbox.Input{{Name: "huge", Size: sandbox.MaxInput + 1}}
	if _, err := open(t, options(t, nil)).Run(t.Context(), spec); err == nil || !strings.Contains(err.Error(), "4096 MiB") {
		t.Errorf("got %v", err)
	}
}
