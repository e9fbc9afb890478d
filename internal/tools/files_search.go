package tools

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"glovebox/internal/call"
	"glovebox/internal/hint"
	"glovebox/internal/policy"
	"glovebox/internal/workspace"
)

// FindInput is what to look for, and where.
type FindInput struct {
	Pattern string `json:"pattern" help:"Text to find in files' names and lines, in any letter case. With * or ? it also matches names as a glob."`
	Path    string `json:"path,omitempty" help:"A folder or a file in the workspace. By default, all of it."`
	Regex   bool   `json:"regex,omitempty" help:"Take the pattern as a regular expression, in RE2's syntax."`
}

// Found is the names and the lines that match.
type Found struct {
	Files   []string    `json:"files" help:"Those whose names match."`
	Matches []FoundLine `json:"matches"`
}

// FoundLine is one line that matches.
type FoundLine struct {
	Path string `json:"path"`
	Line int    `json:"line"`
	Text string `json:"text"`
}

// SearchFiles finds files by name, and lines by content.
var SearchFiles = &call.Tool[FindInput, Found]{
	Name: "search_files", Title: "Find files by name or by content", Traits: inWorkspaceSet(policy.ReadOnly), Untrusted: true,
	Description: "Finds the files whose names match a pattern, such as *.py, and the lines of text files that hold it. It leaves out the " +
		"project's exclude_dirs, and stops at 1,000 results.",
	Run: searchFiles,
}

const mostFound = 1000

type finder struct {
	Found
	call    *call.Call
	glob    string
	pattern *regexp.Regexp
}

func searchFiles(ctx context.Context, c *call.Call, in FindInput) (_ Found, err error) {
	f, expression := &finder{call: c, glob: strings.ToLower(strings.TrimPrefix(in.Pattern, "**/"))}, "(?i)"+regexp.QuoteMeta(in.Pattern)
	if in.Regex {
		f.glob, expression = "", in.Pattern
	}
	if f.pattern, err = regexp.Compile(expression); err != nil || in.Pattern == "" {
		return Found{}, hint.Wrap(cmp.Or(err, errors.New("the pattern is empty")), "give text, a glob, or with regex, a regular expression")
	}
	in.Path = cmp.Or(in.Path, ".")
	if file, err := c.Workspace.BrowseFile(in.Path); err == nil {
		f.lines(file, in.Path)
	} else if !errors.Is(err, workspace.ErrIsDir) {
		return Found{}, err
	} else if err := f.walk(ctx, in.Path); err != nil {
		return Found{}, err
	}
	if f.full() {
		c.Incomplete("too_many_matches", "the search ended at %d results; narrow the pattern or the path", mostFound)
	}
	return f.Found, nil
}

func (f *finder) full() bool { return len(f.Files)+len(f.Matches) >= mostFound }

func (f *finder) walk(ctx context.Context, folder string) error {
	dir, real, err := f.call.Workspace.BrowseDir(folder)
	if err != nil {
		return err
	}
	defer dir.Close()
	excluded := f.call.Settings("exclude_dirs").ExcludeDirs
	return fs.WalkDir(dir.FS(), ".", func(name string, d fs.DirEntry, err error) error {
		shown := path.Join(folder, name)
		switch {
		case err != nil:
			f.call.Incomplete("unread", "%q was not searched: %v", shown, err)
		case f.full():
			return fs.SkipAll
		case name == ".":
		case d.IsDir() && (slices.Contains(excluded, d.Name()) || f.call.Workspace.CheckBrowse(filepath.Join(real, name)) != nil):
			return fs.SkipDir
		default:
			f.entry(name, shown, d)
		}
		return ctx.Err()
	})
}

func (f *finder) entry(name, shown string, d fs.DirEntry) {
	if d.Type().IsRegular() {
		file, err := f.call.Workspace.BrowseFile(shown)
		if errors.Is(err, workspace.ErrProtected) {
			return
		} else if err != nil {
			f.call.Incomplete("unread", "%q was not searched: %v", shown, err)
		} else {
			f.lines(file, shown)
		}
	}
	byName, _ := path.Match(f.glob, strings.ToLower(d.Name())) // what is no glob is only text
	if byPath, _ := path.Match(f.glob, strings.ToLower(name)); byName || byPath || f.pattern.MatchString(d.Name()) {
		f.Files = append(f.Files, shown)
	}
}

// lines searches a file until it turns out to be binary, and closes it.
func (f *finder) lines(file *os.File, shown string) {
	defer file.Close()
	lines := bufio.NewScanner(transform.NewReader(file, unicode.BOMOverride(transform.Nop)))
	lines.Buffer(nil, 4<<20)
	for number := 1; !f.full() && lines.Scan() && !slices.Contains(lines.Bytes(), 0); number++ {
		if f.pattern.Match(lines.Bytes()) {
			f.Matches = append(f.Matches, FoundLine{shown, number, fmt.Sprintf("%.300s", lines.Bytes())})
		}
	}
	if err := lines.Err(); err != nil {
		f.call.Incomplete("unread", "%q was not searched to its end: %v", shown, err)
	}
}
