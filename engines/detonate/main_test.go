package detonate

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"glovebox/engines/detonate/analysis"
	"glovebox/engines/detonate/internal/api"
	"glovebox/internal/testenv"
	"glovebox/internal/testenv/capetest"
	"glovebox/sandbox"
)

func TestMain(m *testing.M) {
	sandbox.Init()
	RunClient()
	if len(os.Args) == 3 && os.Args[1] == probeCommand {
		probe(os.Args[2])
		return
	}
	os.Exit(testenv.Main(m))
}

var content = []byte("MZ, but harmless")

// direct runs the client in this process, through the real broker. It spares the many cases
// of the protocol a container each; TestOnEachBackend has the real ones.
type direct struct {
	sandbox.Runner
	dir string
}

func (d direct) Run(_ context.Context, spec sandbox.Spec) (sandbox.Result, error) {
	var request api.Request
	sample := filepath.Join(d.dir, api.SampleFile)
	for _, in := range spec.Inputs {
		data, err := io.ReadAll(io.NewSectionReader(in.Data, 0, in.Size))
		if in.Name == api.RequestFile {
			err = errors.Join(err, json.Unmarshal(data, &request))
		} else {
			err = errors.Join(err, os.WriteFile(sample, data, 0o600))
		}
		if err != nil {
			return sandbox.Result{}, err
		}
	}
	out, err := json.Marshal(api.Do(request, spec.Socket, sample))
	return sandbox.Result{Stdout: out}, err
}

// rig is a server and a client of it.
type rig struct {
	*capetest.Server
	*Client
	t testing.TB
}

func newRig(t testing.TB, kind capetest.Options, adjust ...func(*Options)) rig {
	t.Helper()
	dir, err := testenv.SharedDir()
	if err != nil {
		t.Fatal(err)
	}
	server := capetest.Start(t, kind)
	o := Options{URL: server.URL, Key: capetest.Key, CAFile: server.CAFile, Dir: dir, Poll: time.Millisecond}
	if kind.Cuckoo {
		o.Kind = Cuckoo
	}
	for _, f := range adjust {
		f(&o)
	}
	client, err := New(direct{dir: dir}, o)
	if err != nil {
		t.Fatal(err)
	}
	return rig{server, client, t}
}

func (r rig) sample(password string) Sample {
	r.t.Helper()
	s, err := r.Prepare(sandbox.Input{Name: "in/voice\n.exe", Data: bytes.NewReader(content), Size: int64(len(content))}, password)
	if err != nil {
		r.t.Fatal(err)
	}
	return s
}

// detonate looks the sample up, uploads it if need be, and waits.
func (r rig) detonate() (analysis.Result, error) {
	ctx, s := r.t.Context(), r.sample("")
	tasks, err := r.Lookup(ctx, s)
	if err == nil && tasks == nil {
		var made Submission
		made, err = r.Upload(ctx, s, true)
		tasks = made.Tasks
	}
	if err != nil {
		return analysis.Result{}, err
	}
	return r.Follow(ctx, tasks, time.Minute)
}

// explained returns an error with its next step.
func explained(err error) string {
	if hinted, ok := errors.AsType[interface {
		error
		Hint() string
	}](err); ok {
		return err.Error() + "; " + hinted.Hint()
	}
	return ""
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if got := explained(err); !strings.Contains(got, part) || strings.Contains(got, capetest.Key) {
			t.Errorf("got %q (%v), want %q", got, err, part)
		}
	}
}
