package testrun

import (
	"context"
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"

	"glovebox/engines/internal/advice"
	"glovebox/engines/internal/project"
	"glovebox/engines/testrun/internal/report"
	"glovebox/engines/testrun/internal/toolchain"
	"glovebox/images"
	"glovebox/sandbox"
)

const (
	reportDir  = sandbox.TempDir + "/.report"
	reportFile = reportDir + "/report"
)

var languages = []project.Language{project.Python, project.Go, project.JavaScript, project.Rust}

// Programs lists the toolchains that tests can need.
func Programs() []string {
	var programs []string
	for _, language := range languages {
		programs = append(programs, toolchain.Program(language))
	}
	return programs
}

// Locate returns the image in which one of [Programs] would run the tests of a workspace.
func (e *Engine) Locate(ctx context.Context, program, workspace string) (string, error) {
	i := slices.Index(Programs(), program)
	if i < 0 {
		return "", sandbox.ErrNoProgram
	}
	image, _, err := e.place(ctx, languages[i], workspace)
	return image, err
}

// place prefers this machine's toolchain to the catalogue's image, because the project's
// dependencies were installed for it.
func (e *Engine) place(ctx context.Context, language project.Language, workspace string) (string, toolchain.Toolchain, error) {
	program := toolchain.Program(language)
	if e.Image != "" && e.Image != sandbox.Host {
		image, err := e.Runner.Image(ctx, e.Image)
		return e.Image, toolchain.Toolchain{Program: program, Version: image.ID}, err
	}
	next := "name an image in [sandbox.tests]"
	_, err := e.Runner.Image(ctx, sandbox.Host)
	if err == nil {
		var tools toolchain.Toolchain
		if tools, err = (toolchain.Finder{Environ: e.Environ, Workspace: workspace}).Find(ctx, language); err == nil {
			return sandbox.Host, tools, nil
		}
		next = "put " + program + " on Glovebox's PATH, outside the workspace; or " + next
	} else if !errors.Is(err, sandbox.ErrNoImage) {
		return "", toolchain.Toolchain{}, err
	}
	if own, ok := images.With(program); ok {
		if image, err := e.Runner.Image(ctx, own.Ref()); !errors.Is(err, sandbox.ErrNoImage) {
			return own.Ref(), toolchain.Toolchain{Program: program, Version: image.ID}, err
		}
		next += "; or, with Docker, run `" + own.BuildCommand(program) + "`"
	}
	return "", toolchain.Toolchain{}, advice.Errorf(next, "nothing can run %s tests: %w", language, err)
}

// command is one way to run a suite.
type command struct {
	argv, env []string
	bins      []string // for PATH, before the toolchain's
	mounts    []sandbox.Mount
	files     func(add func(sandbox.File) error) error // added after the copy; may be nil
	read      func(report.Output) report.Report
	note      string
}

func (e *Engine) execute(ctx context.Context, r *run, cmd command) (sandbox.Result, report.Output, error) {
	out := report.Output{Tree: r.tree, Root: r.suite.Root}
	spec := e.spec(r, cmd)
	spec.Tree = &sandbox.Tree{Path: r.tree, Dir: r.suite.Root, Fill: func(add func(sandbox.File) error) error {
		err := errors.Join(r.copy.Fill(add), add(sandbox.File{Path: reportDir, Mode: fs.ModeDir}))
		for name, target := range r.tools.Links {
			err = errors.Join(err, add(sandbox.File{Path: name, Mode: fs.ModeSymlink, Link: target}))
		}
		if err == nil && cmd.files != nil {
			err = cmd.files(add)
		}
		return err
	}}
	for _, m := range r.copy.Mounts {
		m.Target = path.Join(r.tree, m.Target)
		spec.Mounts = append(spec.Mounts, m)
	}
	spec.Collect, spec.Receive = reportDir, func(name string, data []byte) error {
		if name == path.Base(reportFile) {
			out.File = data
		}
		return nil
	}
	r.Progress("running " + path.Base(cmd.argv[0]))
	job, err := e.Runner.Run(ctx, spec)
	out.Stdout, out.Stderr = string(job.Stdout), string(job.Stderr)
	return job, out, err
}

// spec is a job with the toolchain and nothing of the workspace.
func (e *Engine) spec(r *run, cmd command) sandbox.Spec {
	spec := sandbox.Spec{Image: r.image, Argv: cmd.argv, Limits: r.Limits, Mounts: slices.Clone(cmd.mounts),
		Env: slices.Concat([]string{"CI=true", "NO_COLOR=1"}, r.tools.Env, cmd.env)}
	if r.image == sandbox.Host { // an image has a PATH of its own
		spec.Env = append(spec.Env, "PATH="+strings.Join(slices.Concat(cmd.bins, r.tools.Bins, []string{"/usr/local/bin:/usr/bin:/bin"}), ":"))
	}
	for _, dir := range slices.Concat(r.tools.Mounts, e.Mounts) {
		spec.Mounts = append(spec.Mounts, sandbox.Mount{Source: dir})
	}
	return spec
}

func textFile(name, text string) sandbox.File {
	return sandbox.File{Path: name, Mode: 0o644, Size: int64(len(text)), Data: strings.NewReader(text)}
}
