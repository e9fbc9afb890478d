// Package sandbox runs one program in a single-use container with no network.
//
// Start at [Open] and [Spec]. The hardening is fixed: nothing in a Spec loosens it. The
// first process of every container is this very executable, so a program that uses the
// package calls [Init] before anything else.
package sandbox

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"time"

	"glovebox/sandbox/internal/box"
	"glovebox/sandbox/internal/wire"
)

// Host is the image that has nothing but this machine's system directories, read-only.
const Host = "host"

// Bare is the image that has nothing at all, for a [Spec.Self] job. It shows no program
// of this machine, so it is there even when [Host] is turned off.
const Bare = "bare"

// Places inside every container.
const (
	InputDir   = wire.InputDir // holds [Spec.Inputs]; nothing in it can be executed
	TempDir    = wire.TempDir  // scratch space, and the program's home
	SocketPath = "/run/glovebox.sock"
)

// MaxInput bounds the inputs of one job, in bytes. They are held in memory, so half of
// the machine's memory is a bound too.
const MaxInput = 4 << 30

// Errors that callers branch on.
var (
	ErrNoImage   = box.ErrNoImage
	ErrNoProgram = errors.New("no such program in the sandbox")
	ErrBusy      = errors.New("the sandbox is busy")
)

// Runner is what an engine needs of a sandbox.
type Runner interface {
	// Image describes an image that jobs can run in, or returns [ErrNoImage].
	Image(ctx context.Context, name string) (Image, error)
	// Run runs one job. A program that fails or meets a limit is a Result, not an error.
	Run(ctx context.Context, spec Spec) (Result, error)
}

// Image is an image that a back end has.
type Image struct {
	ID     string
	Labels map[string]string
}

// Spec is one job.
type Spec struct {
	Image string   // [Host], [Bare], or the name of an image that the engine has; nothing is pulled
	Argv  []string // no shell reads it
	Self  bool     // Argv are arguments to this executable
	Env   []string // laid over the image's; none of this process's variables get in

	Inputs []Input
	Tree   *Tree
	Mounts []Mount
	// Socket is a Unix socket to show at [SocketPath]. The job's user is not ours, so give
	// it mode 0666 inside a private folder.
	Socket string

	// Collect names a folder in the scratch space. After the program has ended, Receive
	// is given each regular file under it, by a local, untrusted name.
	Collect string
	Receive func(name string, data []byte) error

	Limits Limits
}

// Input is a file to show in [InputDir].
type Input struct {
	Name string // a local path
	Data io.ReaderAt
	Size int64
}

// Tree is a throwaway folder of code. A job that has one may execute what is in it and
// in [TempDir].
type Tree struct {
	Path string // where it stands in the container
	Dir  string // the working directory, relative to Path

	// Fill adds the files. A later one replaces an earlier one of the same path.
	Fill func(add func(File) error) error
}

// File is a regular file, a folder or a symbolic link, by its Mode.
type File struct {
	Path string // relative to the tree, or an absolute path under [TempDir]
	Mode fs.FileMode
	Size int64
	Data io.Reader
	Link string
}

// Mount shows a file or folder of this machine, read-only.
type Mount struct {
	Source string
	Target string // Source if empty
	// Is, if set, is what Source must turn out to be. It closes the gap between a check
	// of Source and the engine's use of that name.
	Is fs.FileInfo
}

// Limits bound a job. A zero field takes its default.
type Limits struct {
	Time      time.Duration // 1 minute
	Memory    int64         // 2 GiB
	Scratch   int64         // 512 MiB in each scratch folder
	Output    int64         // 8 MiB in each of stdout and stderr; the job ends there
	Collected int64         // 8 MiB
	Processes int           // 256, threads included
	CPUs      int           // 2
}

// Result is how a job ended.
type Result struct {
	ExitCode       int // 128 plus the signal's number if one ended it
	Stdout, Stderr []byte

	TimedOut    bool
	OutOfMemory bool
	Truncated   bool // output or collected files were cut

	Limits Limits // as applied
	Place  Place
}

// Place is where a job ran.
type Place struct {
	Backend string
	Image   string
	// Fallback is set when the builtin back end was taken for want of an engine.
	Fallback bool
}

func (l Limits) withDefaults() Limits {
	return Limits{
		Time:      cmp.Or(l.Time, time.Minute),
		Memory:    cmp.Or(l.Memory, 2<<30),
		Scratch:   cmp.Or(l.Scratch, 512<<20),
		Output:    cmp.Or(l.Output, 8<<20),
		Collected: cmp.Or(l.Collected, 8<<20),
		Processes: cmp.Or(l.Processes, 256),
		CPUs:      cmp.Or(l.CPUs, 2),
	}
}
