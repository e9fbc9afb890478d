package testenv

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"
)

// Backends names the sandbox's back ends.
var Backends = []string{"builtin", "docker", "containerd"}

// Engine is a private dockerd or containerd. It leaves the machine's network alone.
type Engine struct {
	Name   string
	Socket string

	dir    string
	argv   []string
	daemon *exec.Cmd
	exited chan struct{}
}

var shared = map[string]func() (*Engine, error){
	"docker":     sync.OnceValues(func() (*Engine, error) { return newEngine("docker") }),
	"containerd": sync.OnceValues(func() (*Engine, error) { return newEngine("containerd") }),
}

// SharedEngine returns the "docker" or "containerd" that a package's tests share.
func SharedEngine(tb testing.TB, name string) *Engine {
	tb.Helper()
	return require(tb, name, shared[name])
}

// OwnEngine returns an engine that no other test uses, to restart or to count containers in.
func OwnEngine(tb testing.TB, name string) *Engine {
	tb.Helper()
	e := require(tb, name, func() (*Engine, error) { return newEngine(name) })
	tb.Cleanup(e.Stop)
	return e
}

// Backend returns the variables that, after [Environ], choose a back end on a shared engine.
func Backend(tb testing.TB, name string) []string {
	tb.Helper()
	if name == "builtin" {
		Namespaces(tb)
		return []string{"GLOVEBOX_SANDBOX=builtin"}
	}
	return SharedEngine(tb, name).Environ()
}

// Namespaces requires what the builtin back end does.
func Namespaces(tb testing.TB) {
	tb.Helper()
	args := []string{"--mount", "--pid", "--net", "--fork", "--mount-proc", "true"}
	if os.Geteuid() != 0 {
		args = append([]string{"--map-root-user"}, args...)
	}
	if out, err := exec.Command(Program(tb, "unshare", "util-linux"), args...).CombinedOutput(); err != nil {
		Unavailable(tb, "needs namespaces: %v: %s", err, out)
	}
}

func require(tb testing.TB, name string, start func() (*Engine, error)) *Engine {
	tb.Helper()
	Root(tb)
	Program(tb, "containerd", "containerd")
	if name == "docker" {
		Program(tb, "dockerd", "docker.io")
	}
	e, err := start()
	if err != nil {
		Unavailable(tb, "cannot start a private %s: %v", name, err)
	}
	return e
}

func newEngine(name string) (*Engine, error) {
	dir, err := SharedDir()
	if err != nil {
		return nil, err
	}
	e := &Engine{Name: name, Socket: filepath.Join(dir, name+".sock"), dir: dir}
	config := filepath.Join(dir, "config")
	text := fmt.Sprintf("version = 2\nroot = %q\nstate = %q\ndisabled_plugins = [%q, %q]\n[grpc]\naddress = %q\n",
		dir+"/root", dir+"/state", "io.containerd.grpc.v1.cri", "io.containerd.internal.v1.opt", e.Socket)
	e.argv = []string{"containerd", "--config", config}
	if name == "docker" {
		// Left to itself, dockerd would use the machine's containerd if there is one.
		below, err := newEngine("containerd")
		if err != nil {
			return nil, err
		}
		text = "{}"
		e.argv = []string{"dockerd", "--config-file", config, "--host", "unix://" + e.Socket, "--containerd", below.Socket,
			"--data-root", dir + "/root", "--exec-root", dir + "/exec", "--pidfile", dir + "/pid",
			"--bridge", "none", "--iptables=false", "--ip6tables=false", "--ip-forward=false", "--ip-masq=false"}
	}
	if err := os.WriteFile(config, []byte(text), 0o600); err != nil {
		return nil, err
	}
	AtExit(func() { e.Stop(); unmountUnder(dir) })
	return e, e.Start()
}

// Environ returns the variables that, after [Environ], choose this engine.
func (e *Engine) Environ() []string {
	if e.Name == "docker" {
		return []string{"GLOVEBOX_SANDBOX=docker", "DOCKER_HOST=unix://" + e.Socket}
	}
	return []string{"GLOVEBOX_SANDBOX=containerd", "CONTAINERD_ADDRESS=" + e.Socket}
}

// Start starts the daemon, again after [Engine.Stop], and waits until it answers.
func (e *Engine) Start() error {
	log, err := os.Create(filepath.Join(e.dir, "log"))
	if err != nil {
		return err
	}
	defer log.Close()
	daemon, exited := exec.Command(e.argv[0], e.argv[1:]...), make(chan struct{})
	daemon.Stdout, daemon.Stderr = log, log
	daemon.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGTERM}
	if err := daemon.Start(); err != nil {
		return err
	}
	e.daemon, e.exited = daemon, exited
	go func() { _ = daemon.Wait(); close(exited) }()
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); {
		if _, err := e.Containers(); err == nil {
			return nil
		}
		select {
		case <-exited:
			deadline = time.Time{}
		case <-time.After(100 * time.Millisecond):
		}
	}
	text, _ := os.ReadFile(log.Name())
	return fmt.Errorf("it did not answer: %s", text[max(len(text)-1000, 0):])
}

// Stop ends the daemon as a service manager would.
func (e *Engine) Stop() {
	if e.daemon == nil {
		return
	}
	_ = e.daemon.Process.Signal(syscall.SIGTERM)
	select {
	case <-e.exited:
	case <-time.After(30 * time.Second):
		_ = e.daemon.Process.Kill()
		<-e.exited
	}
	e.daemon = nil
}

// Containers counts the containers that exist, running or not. For containerd the
// snapshot of one counts too.
func (e *Engine) Containers() (int, error) {
	if e.Name == "docker" {
		list, err := e.get("/containers/json?all=1")
		return strings.Count(list, `"Names"`), err
	}
	containers, err := e.ctr("containers", "list", "--quiet")
	if err != nil {
		return 0, err
	}
	snapshots, err := e.ctr("snapshots", "list")
	return max(strings.Count(containers, "\n"), strings.Count(snapshots, "Active")), err
}

// Running counts the containers that run.
func (e *Engine) Running() (int, error) {
	if e.Name == "docker" {
		list, err := e.get("/containers/json")
		return strings.Count(list, `"Names"`), err
	}
	tasks, err := e.ctr("tasks", "list")
	return strings.Count(tasks, "RUNNING"), err
}

func (e *Engine) ctr(args ...string) (string, error) {
	out, err := exec.Command("ctr", append([]string{"--address", e.Socket, "--namespace", "glovebox"}, args...)...).Output()
	return string(out), err
}

func (e *Engine) get(path string) (string, error) {
	client := http.Client{Timeout: 30 * time.Second, Transport: &http.Transport{DisableKeepAlives: true,
		DialContext: func(context.Context, string, string) (net.Conn, error) { return net.Dial("unix", e.Socket) }}}
	reply, err := client.Get("http://docker" + path)
	if err != nil {
		return "", err
	}
	defer reply.Body.Close()
	body, err := io.ReadAll(reply.Body)
	if reply.StatusCode != http.StatusOK {
		err = errors.New(reply.Status)
	}
	return string(body), err
}

// unmountUnder lets go of what a daemon left mounted, so that its folder can be removed.
func unmountUnder(dir string) {
	mounts, _ := os.ReadFile("/proc/self/mounts")
	for line := range strings.Lines(string(mounts)) {
		if point := strings.Fields(line)[1]; strings.HasPrefix(point, dir+"/") {
			_ = syscall.Unmount(point, syscall.MNT_DETACH)
		}
	}
}

// Eventually waits up to half a minute for done to hold.
func Eventually(tb testing.TB, what string, done func() bool) {
	tb.Helper()
	for deadline := time.Now().Add(30 * time.Second); !done(); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			tb.Fatalf("waited in vain until %s", what)
		}
	}
}
