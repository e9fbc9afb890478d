package tools

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"
	"time"

	"glovebox/engines/iocs"
	"glovebox/engines/sigma"
	"glovebox/internal/call"
	"glovebox/internal/config"
	"glovebox/internal/hint"
	"glovebox/internal/workspace"
)

// reach is how paths are opened: as the caller may, or as the operator's file may.
type reach struct {
	file func(string) (*os.File, error)
	dir  func(string) (*os.Root, error)
}

var anywhere = reach{workspace.OpenAny, workspace.OpenAnyDir}

func callersReach(c *call.Call) reach { return reach{c.OpenFile, c.OpenDir} }

// addIndicators takes each name as a list's file or, if there is no such file, as one indicator.
func (r reach) addIndicators(c *call.Call, list *iocs.List, names ...string) error {
	for _, name := range names {
		f, err := r.file(name)
		if errors.Is(err, fs.ErrNotExist) && !strings.HasPrefix(name, "/") && list.Add(name) {
			continue
		}
		if err != nil {
			return err
		}
		skipped, err := list.Read(f)
		if f.Close(); err != nil {
			return fmt.Errorf("read the indicators in %q: %w", name, err)
		}
		const mostNamed = 20
		for _, s := range skipped[:min(len(skipped), mostNamed)] {
			c.Incomplete("ioc_not_understood", "%s, line %d: %q is not a hash, address, CIDR, domain, URL or absolute path, and was not searched for", name, s.Line, s.Text)
		}
		if len(skipped) > mostNamed {
			c.Incomplete("ioc_not_understood", "%s: %d more lines were not understood", name, len(skipped)-mostNamed)
		}
	}
	return nil
}

// addRules takes folders, rule files, .tar.gz files of rules, and the word builtin.
func (r reach) addRules(c *call.Call, rules *sigma.Rules, names ...string) error {
	for _, name := range names {
		loaded, refused := rules.Len(), len(rules.Unsupported)
		if err := r.loadRules(rules, name); err != nil {
			return fmt.Errorf("load the rules in %q: %w", name, err)
		}
		const mostNamed = 50
		for i, u := range rules.Unsupported[refused:] {
			if i == mostNamed {
				c.Incomplete("rule_unsupported", "%d more rules in %s were not loaded", len(rules.Unsupported)-refused-i, name)
				break
			}
			c.Incomplete("rule_unsupported", "the rule %q in %s was not loaded, and no part of it was matched: %s", u.Title, u.Path, u.Reason)
		}
		if rules.Len() == loaded && len(rules.Unsupported) == refused {
			return hint.Errorf("name a Sigma rule, or a folder or .tar.gz of .yml files", "%q holds no rule", name)
		}
	}
	return nil
}

func (r reach) loadRules(rules *sigma.Rules, name string) error {
	if name == "builtin" {
		return rules.AddBuiltin()
	}
	f, err := r.file(name)
	if err == nil {
		defer f.Close()
		return rules.AddFile(f, name)
	}
	if !errors.Is(err, workspace.ErrIsDir) {
		return err
	}
	dir, err := r.dir(name)
	if err != nil {
		return err
	}
	defer dir.Close()
	return rules.AddDir(dir.FS(), name, func(file string) (io.ReadCloser, error) { return r.file(name + "/" + file) })
}

// parseMoment reads a time, a date, or a length of time before now. Empty text is the zero time.
func parseMoment(parameter, text string) (time.Time, error) {
	if text = strings.TrimSpace(text); text == "" {
		return time.Time{}, nil
	}
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05", time.DateTime, "2006-01-02 15:04", time.DateOnly} {
		t, err := time.Parse(layout, text)
		if err == nil && layout == time.DateOnly && parameter == "until" { // the whole of that day
			return t.Add(24*time.Hour - 1), nil
		} else if err == nil {
			return t, nil
		}
	}
	var ago config.Duration
	if strings.Trim(text, "0123456789") == "" || ago.Set(strings.TrimSuffix(text, " ago")) != nil {
		return time.Time{}, hint.Errorf("write 2026-01-31, 2026-01-31T08:00:00Z, or how long ago, such as 24h or 7d", "%s: %.40q is no time", parameter, text)
	}
	return time.Now().Add(-time.Duration(ago)), nil
}
