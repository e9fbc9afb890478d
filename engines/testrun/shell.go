package testrun

import (
	"cmp"
	"context"
	"strings"

	"glovebox/engines/internal/project"
	"glovebox/sandbox"
)

// Shell runs a line of shell at the top of a throwaway copy of the workspace. The toolchain
// that the line names, or else that of the workspace's first suite, is set up as for its
// tests. Of the result, only Job, Skipped and Notes are set, and req.Path is not used.
func (e *Engine) Shell(ctx context.Context, req Request, line string) (Result, error) {
	req.Path = "."
	r, err := newRun(req)
	if err != nil {
		return Result{}, err
	}
	named := languageNamed(line)
	r.suite = project.Suite{Language: cmp.Or(named, r.suite.Language), Root: "."}
	var cmd command
	if r.suite.Language != "" {
		r.image, r.tools, err = e.place(ctx, r.suite.Language, req.Dir)
	}
	switch {
	case r.image == "" || err != nil: // the line may not need that toolchain, and will say if it does
		r.image = cmp.Or(e.Image, sandbox.Host)
	case r.suite.Language == project.Go && (named != "" || strings.Contains(line, "make")):
		cmd = e.goTest(ctx, r)
	case r.suite.Language == project.Python:
		cmd = r.python()[0]
	case r.suite.Language == project.Rust:
		cmd = r.cargo()
	case r.suite.Language == project.JavaScript:
		cmd.bins = []string{r.inCopy("node_modules/.bin")}
	}
	if err := r.takeCopy(); err != nil {
		return Result{}, err
	}
	if cmd.argv = []string{"/bin/sh", "-c", line}; cmd.note != "" {
		r.result.Notes = []string{cmd.note}
	}
	job, _, err := e.execute(ctx, r, cmd)
	return Result{Job: job, Skipped: r.copy.Skipped, Notes: r.result.Notes}, err
}

func languageNamed(line string) project.Language {
	for word := range strings.FieldsFuncSeq(line, func(r rune) bool { return strings.ContainsRune(" \t\n;&|()", r) }) {
		switch word {
		case "go", "gofmt":
			return project.Go
		case "python", "python3", "pytest":
			return project.Python
		case "node", "npm", "npx", "jest":
			return project.JavaScript
		case "cargo", "rustc":
			return project.Rust
		}
	}
	return ""
}
