package triage

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"glovebox/engines/triage/internal/fixture"
	"glovebox/engines/triage/internal/wire"
	"glovebox/engines/triage/report"
)

func TestTheWorkerIsConfined(t *testing.T) {
	t.Setenv("SECRET_OF_THE_SERVER", "1")
	e := engine(t, Options{})
	examineWith(t, e, []byte("x"))
	proc := fmt.Sprintf("/proc/%d/", e.idle[0].cmd.Process.Pid)
	threads, _ := os.ReadDir(proc + "task")
	for _, thread := range threads {
		if status := string(read(t, proc+"task/"+thread.Name()+"/status")); !strings.Contains(status, "Seccomp:\t2") || !strings.Contains(status, "NoNewPrivs:\t1") {
			t.Errorf("a thread is not confined:\n%s", status)
		}
	}
	equal(t, "environment", []any{string(read(t, proc+"environ")), len(threads) > 1}, []any{"", true})
}

func TestOneFileDoesNotSpoilTheNext(t *testing.T) {
	e := engine(t, Options{})
	examineWith(t, e, fixture.Injector()[:700])
	equal(t, "workers kept after a damaged file", len(e.idle), 0)
	want := examineWith(t, e, fixture.Injector())
	e.idle[0].kill()
	equal(t, "the report after a worker died", examineWith(t, e, fixture.Injector()), want)
}

func sparse(t *testing.T, size int64) *os.File {
	f := opened(t, fixture.Injector())
	if err := os.Truncate(f.Name(), size); err != nil {
		t.Fatal(err)
	}
	return f
}

func TestATimeOutGivesWhatWasRead(t *testing.T) {
	tree, err := engine(t, Options{Timeout: time.Millisecond}).File(t.Context(), sparse(t, 4<<30), "large")
	if err != nil {
		t.Fatal(err)
	}
	equal(t, "result", []any{gaps(tree), len(tree.Imports), tree.Ref, values(&tree.File)}, []any{"timed_out", 4, "", "http://c2.example.com/gate c2.example.com"})
}

func TestACrashGivesWhatWasRead(t *testing.T) {
	var worker *process
	e := engine(t, Options{KeepAll: true, Keep: func(*report.Child, io.Reader) error {
		worker.kill()
		return nil
	}})
	examineWith(t, e, []byte("x"))
	worker = e.idle[0]
	tree := examineWith(t, e, fixture.Zip(member("first", fixture.Injector()), member("second", make([]byte, 8<<20))))
	equal(t, "result", []any{gaps(tree), tree.Children[0].Format, tree.Assessment.Level}, []any{"worker_failed", "pe", report.Suspicious})
}

func TestCancelling(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
	defer cancel()
	if _, err := shared.File(ctx, sparse(t, MaxSize), "large"); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v", err)
	}
}

func TestRefusals(t *testing.T) {
	r, w, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer r.Close()
	defer w.Close()
	for want, f := range map[string]*os.File{"not a regular file": r, "the limit is 16 GiB": sparse(t, MaxSize+1)} {
		if _, err := shared.File(t.Context(), f, "it"); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestAFileWithNoName(t *testing.T) {
	fd, err := unix.MemfdCreate("sample", unix.MFD_CLOEXEC)
	if err != nil {
		t.Fatal(err)
	}
	f := os.NewFile(uintptr(fd), "sample")
	defer f.Close()
	if _, err := f.Write(fixture.Injector()); err != nil {
		t.Fatal(err)
	}
	if tree, err := shared.File(t.Context(), f, "it"); err != nil || tree.Format != "pe" {
		t.Errorf("%v, %+v", err, tree)
	}
}

func TestAWorkersRepliesAreNotTrusted(t *testing.T) {
	frames := func(messages ...wire.Message) (all []byte) {
		for _, m := range messages {
			frame, _ := wire.Frame(m)
			all = append(all, frame...)
		}
		return all
	}
	collect := func(replies []byte) (*report.Tree, error) {
		c := newCollector(wire.Job{Name: "ours", Size: 1, MaxExpanded: 10}, func(*report.Child, io.Reader) error { return nil })
		return c.tree, c.collect(bytes.NewReader(slices.Concat(replies, frames(wire.Message{Done: true}))))
	}
	file, origin := &report.File{Path: "/etc/shadow", Ref: "../x", Hashes: report.Hashes{SHA256: "../x"}}, new(report.Origin)
	for name, replies := range map[string][]byte{
		"a huge frame":       {0xff, 0xff, 0xff, 0xff},
		"no JSON":            {1, 0, 0, 0, '!'},
		"a skipped number":   frames(wire.Message{Number: 2, File: file, Origin: origin}),
		"its own parent":     frames(wire.Message{Number: 1, Parent: 1, File: file, Origin: origin}),
		"a gap in no file":   frames(wire.Message{Number: -1}),
		"too much content":   frames(wire.Message{Content: new(int64(1000))}),
		"a child's no place": frames(wire.Message{Number: 1, File: file}),
	} {
		if _, err := collect(replies); err == nil {
			t.Errorf("%s was accepted", name)
		}
	}
	tree, err := collect(frames(wire.Message{File: file}))
	equal(t, "path and ref", []any{tree.Path, tree.Ref, err}, []any{"ours", "", nil})
}
