// Package diagnose runs well-known analysis tools on a sample, in a sandbox.
//
// Start at [Parse] and [Command.Run] for one tool on one file, and at [Rules.Scan] for
// yara on many. Arguments are checked against each tool's own list, and no shell reads them.
package diagnose

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"glovebox/engines/internal/advice"
	"glovebox/images"
	"glovebox/sandbox"
)

// outputDir is where a decompiler writes its tree.
const outputDir = sandbox.TempDir + "/out"

// Command is a tool with arguments that it is allowed.
type Command struct {
	Tool string
	// RulePaths are the rule files that yara's arguments named. The caller, who knows what
	// may be read, turns them into Rules.
	RulePaths []string
	Rules     *Rules

	tool    tool
	options []string
}

// Result is how a tool ended. Its output is valid UTF-8, with any other byte as \xNN, and
// Stdout ends with the files that a decompiler wrote.
type Result struct {
	sandbox.Result
	Argv []string
}

// Tools lists the tools' names.
func Tools() []string {
	var names []string
	for _, t := range tools() {
		names = append(names, t.name)
	}
	return names
}

// Parse checks a tool's arguments. Several may come in one string, quoted as in a shell.
func Parse(name string, args []string) (*Command, error) {
	t, err := find(name)
	if err != nil {
		return nil, err
	}
	c := &Command{Tool: t.name, tool: t}
	var words []string
	if c.options, words, err = t.parse(args); err != nil {
		return nil, err
	}
	switch {
	case t.name == "r2":
		c.options, err = r2Options(c.options, words)
	case t.name == "yara":
		c.RulePaths = words
	case len(words) > 0:
		err = t.refuse(words[0])
	}
	if err != nil {
		return nil, err
	}
	if !slices.ContainsFunc(c.options, func(o string) bool { return !slices.Contains(t.modifiers, o) }) {
		c.options = append(c.options, t.defaults...)
	}
	return c, nil
}

// Run runs the command on a sample. The sample's name may be anything.
func (c *Command) Run(ctx context.Context, runner sandbox.Runner, sample sandbox.Input, limits sandbox.Limits) (Result, error) {
	image, err := Locate(ctx, runner, c.Tool)
	if err != nil {
		return Result{}, err
	}
	sample.Name = "sample/" + plainName(sample.Name)
	spec := sandbox.Spec{Image: image, Argv: slices.Concat([]string{c.Tool}, c.tool.fixed, c.options), Limits: limits}
	if c.tool.java {
		sample.Name = withJavaSuffix(sample)
	}
	if c.Tool == "yara" {
		if c.Rules == nil {
			return Result{}, errNoRules()
		}
		spec.Inputs, spec.Argv = c.Rules.inputs(), append(spec.Argv, c.Rules.arguments()...)
	}
	spec.Inputs, spec.Argv = append(spec.Inputs, sample), append(spec.Argv, path.Join(sandbox.InputDir, sample.Name))

	var tree bytes.Buffer
	if slices.Contains(c.tool.fixed, outputDir) {
		spec.Collect, spec.Receive = outputDir, func(name string, data []byte) error {
			fmt.Fprintf(&tree, "\n==> %s <==\n%s", name, data)
			return nil
		}
	}
	r, err := runner.Run(ctx, spec)
	if len(r.Stdout) == 0 {
		tree.Next(len("\n"))
	}
	r.Stdout, r.Stderr = asText(append(r.Stdout, tree.Bytes()...)), asText(r.Stderr)
	return Result{Result: r, Argv: spec.Argv}, err
}

// Locate returns the image that a tool would run in: its own, or else the host image. If
// there is none the error is [sandbox.ErrNoProgram], and says how to add the tool.
func Locate(ctx context.Context, runner sandbox.Runner, name string) (string, error) {
	t, err := find(name)
	if err != nil {
		return "", err
	}
	own, _ := images.With(t.name)
	built, err := runner.Image(ctx, own.Ref())
	if err == nil && own.Has(t.name, built.Labels) {
		return own.Ref(), nil
	}
	if err != nil && !errors.Is(err, sandbox.ErrNoImage) {
		return "", err
	}
	_, err = runner.Image(ctx, sandbox.Host)
	if err == nil && sandbox.HostProgram(t.name) != "" {
		return sandbox.Host, nil
	}
	if err != nil && !errors.Is(err, sandbox.ErrNoImage) {
		return "", err
	}
	next := "with Docker, run `" + own.BuildCommand(t.name) + "`"
	if err == nil && t.debian != "" {
		next = "run `sudo apt-get install " + t.debian + "`; or, " + next
	}
	if t.instead != "" {
		next += "; or use " + t.instead
	}
	return "", advice.Errorf(next, "%w: %s", sandbox.ErrNoProgram, t.name)
}

// plainName keeps what is harmless of a name, since tools read meaning into the rest.
func plainName(name string) string {
	plain := strings.Map(func(r rune) rune {
		if r >= 'a' && r <= 'z' || r >= 'A' && r <= 'Z' || r >= '0' && r <= '9' || r == '.' || r == '-' {
			return r
		}
		return '_'
	}, path.Base(name))
	const longest = 100
	if plain = strings.TrimLeft(plain[max(len(plain)-longest, 0):], "."); plain == "" {
		return "sample"
	}
	return plain
}

// withJavaSuffix names a sample by its first bytes, because decompilers go by the suffix.
func withJavaSuffix(sample sandbox.Input) string {
	magic := make([]byte, 4)
	_, _ = sample.Data.ReadAt(magic, 0) // a shorter file matches nothing
	suffixes := map[string][]string{
		"\xca\xfe\xba\xbe": {".class"},
		"dex\n":            {".dex"},
		"PK\x03\x04":       {".jar", ".apk", ".aar", ".aab"},
	}[string(magic)]
	if len(suffixes) == 0 || slices.Contains(suffixes, path.Ext(sample.Name)) {
		return sample.Name
	}
	return sample.Name + suffixes[0]
}

func asText(b []byte) []byte {
	if utf8.Valid(b) {
		return b
	}
	var text []byte
	for len(b) > 0 {
		r, size := utf8.DecodeRune(b)
		if r == utf8.RuneError && size == 1 {
			text = fmt.Appendf(text, `\x%02x`, b[0])
		} else {
			text = append(text, b[:size]...)
		}
		b = b[size:]
	}
	return text
}
