package detonate

import (
	"context"
	"fmt"
	"io/fs"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"glovebox/internal/testenv"
	"glovebox/internal/testenv/capetest"
	"glovebox/sandbox"
)

// confine makes the client run in a private sandbox that has the host image turned off.
func (r rig) confine(backend string) {
	r.t.Helper()
	dir := r.t.TempDir()
	o := sandbox.Options{Backend: backend, Dir: dir, NoHost: true, DockerHost: dir + "/none", ContainerdAddress: dir + "/none"}
	switch backend {
	case sandbox.Docker:
		o.DockerHost = testenv.SharedEngine(r.t, backend).Socket
	case sandbox.Containerd:
		o.ContainerdAddress = testenv.SharedEngine(r.t, backend).Socket
	default:
		testenv.Namespaces(r.t)
	}
	box, err := sandbox.Open(r.t.Context(), o)
	if err != nil {
		r.t.Fatal(err)
	}
	r.t.Cleanup(func() { _ = box.Close() })
	r.runner, r.options.Dir = box, filepath.Join(dir, strings.Repeat("long", 30))
}

const probeCommand = "probe"

// probe stands in for a client that a report has taken over. It prints what it can reach and read.
func probe(second string) {
	_, err := net.Dial("tcp", second)
	fmt.Println("second listener reached:", err == nil)
	broker := &http.Transport{DialContext: func(context.Context, string, string) (net.Conn, error) { return net.Dial("unix", sandbox.SocketPath) }}
	for _, path := range []string{"/apiv2/tasks/delete/1/", "/apiv2/tasks/view/2/", "/apiv2/tasks/view/1/"} {
		if reply, err := (&http.Client{Transport: broker}).Get("http://" + second + path); err == nil {
			fmt.Println(path, reply.StatusCode)
			reply.Body.Close()
		}
	}
	_, err = os.Stat("/usr/bin")
	fmt.Println("the machine's programs:", err == nil)
	fmt.Fprintln(os.Stderr, os.Environ(), os.Args)
	inputs, _ := fs.Glob(os.DirFS(sandbox.InputDir), "*")
	for _, name := range inputs {
		data, _ := os.ReadFile(name)
		fmt.Fprintf(os.Stderr, "%s\n", data)
	}
}

// swapped runs the probe in the client's own container.
type swapped struct {
	sandbox.Runner
	second string
	result *sandbox.Result
}

func (s swapped) Run(ctx context.Context, spec sandbox.Spec) (_ sandbox.Result, err error) {
	spec.Argv = []string{probeCommand, s.second}
	*s.result, err = s.Runner.Run(ctx, spec)
	return *s.result, err
}

func TestOnEachBackend(t *testing.T) {
	for _, backend := range testenv.Backends {
		t.Run(backend, func(t *testing.T) {
			t.Parallel()
			r := newRig(t, capetest.Options{TLS: true})
			r.confine(backend)
			if got, err := r.detonate(); err != nil || summary(got) != "[1] reported 8.5" || r.Place().Backend != backend {
				t.Fatalf("got %q, %v in %+v", summary(got), err, r.Place())
			}

			second, before := capetest.Start(t, cape), len(r.Requests())
			var ran sandbox.Result
			r.runner = swapped{r.runner, strings.TrimPrefix(second.URL, "http://"), &ran}
			tasks, _ := ParseTasks("1")
			_, _ = r.Follow(t.Context(), tasks, 0) // the probe's output is no reply
			const want = `second listener reached: false
/apiv2/tasks/delete/1/ 403
/apiv2/tasks/view/2/ 403
/apiv2/tasks/view/1/ 200
the machine's programs: false
`
			if string(ran.Stdout) != want || len(second.Requests()) > 0 || len(r.Requests()) != before+1 {
				t.Errorf("from inside:\n%s\nthe servers got %q and %q", ran.Stdout, r.Requests()[before:], second.Requests())
			}
			if given := string(ran.Stderr); strings.Contains(given, capetest.Key) || !strings.Contains(given, `"Op":"view"`) {
				t.Errorf("the container was given %s", given)
			}
		})
	}
}
