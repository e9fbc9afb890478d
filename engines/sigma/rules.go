// Package sigma hunts through Linux logs with Sigma rules, indicators or a plain pattern.
//
// Load [Rules], then hand logs to a [Hunt].
package sigma

import (
	"archive/tar"
	"compress/gzip"
	"embed"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"strings"

	"go.yaml.in/yaml/v3"

	"glovebox/engines/internal/text"
	"glovebox/engines/sigma/internal/rule"
)

// Limits on what is loaded.
const (
	maxRuleFile = 1 << 20
	maxRules    = 20_000
)

//go:embed rules/*.yml
var builtin embed.FS

// Rules is a set of rules. The zero value is empty.
type Rules struct {
	// Unsupported are the rules that were not loaded. No part of them is ever matched.
	Unsupported []Unsupported

	rules []*rule.Rule
}

// Unsupported is a rule that was not loaded, and why.
type Unsupported struct {
	Path   string `json:"path"`
	Title  string `json:"title,omitempty"`
	Reason string `json:"reason"`
}

// Len is the number of rules that were loaded.
func (r *Rules) Len() int { return len(r.rules) }

// AddBuiltin adds Glovebox's own rules.
func (r *Rules) AddBuiltin() error {
	return r.AddDir(builtin, "builtin", func(name string) (io.ReadCloser, error) { return builtin.Open(name) })
}

// AddDir adds every .yml and .yaml file under dir, which is shown as name. Files are read
// through open, so that the caller decides what may be opened.
func (r *Rules) AddDir(dir fs.FS, name string, open func(string) (io.ReadCloser, error)) error {
	return fs.WalkDir(dir, ".", func(file string, d fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case d.IsDir() && file != "." && strings.HasPrefix(d.Name(), "."):
			return fs.SkipDir
		case d.IsDir() || !isRuleFile(file):
			return nil
		}
		f, err := open(file)
		if err != nil {
			r.refuse(path.Join(name, file), "", err)
			return nil
		}
		defer f.Close()
		r.addYAML(f, path.Join(name, file))
		return nil
	})
}

// AddFile adds the rules in one YAML file, or in a .tar.gz of such files.
func (r *Rules) AddFile(f io.Reader, name string) error {
	if !strings.HasSuffix(name, ".tar.gz") && !strings.HasSuffix(name, ".tgz") {
		r.addYAML(f, name)
		return nil
	}
	unzipped, err := gzip.NewReader(f)
	if err != nil {
		return err
	}
	archive := tar.NewReader(io.LimitReader(unzipped, 256<<20))
	for {
		member, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		if member.Typeflag == tar.TypeReg && isRuleFile(member.Name) {
			r.addYAML(archive, name+":"+member.Name)
		}
	}
}

func isRuleFile(name string) bool {
	ext := strings.ToLower(path.Ext(name))
	return (ext == ".yml" || ext == ".yaml") && !strings.HasPrefix(path.Base(name), ".")
}

func (r *Rules) addYAML(f io.Reader, name string) {
	raw, err := io.ReadAll(io.LimitReader(text.NewReader(f), maxRuleFile+1))
	if err == nil && len(raw) > maxRuleFile {
		err = fmt.Errorf("it is larger than %d MiB", maxRuleFile>>20)
	}
	documents := yaml.NewDecoder(strings.NewReader(strings.ToValidUTF8(string(raw), "\ufffd")))
	for err == nil {
		var doc yaml.Node
		if err = documents.Decode(&doc); err != nil || doc.Content[0].Tag == "!!null" {
			continue
		}
		switch compiled, title, err := rule.Compile(&doc); {
		case err != nil:
			r.refuse(name, title, err)
		case len(r.rules) == maxRules:
			r.refuse(name, title, fmt.Errorf("there are more than %d rules", maxRules))
		default:
			r.rules = append(r.rules, compiled)
		}
	}
	if !errors.Is(err, io.EOF) {
		r.refuse(name, "", err)
	}
}

func (r *Rules) refuse(name, title string, why error) {
	r.Unsupported = append(r.Unsupported, Unsupported{name, title, fmt.Sprintf("%.300s", why)})
}
