package triage

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"glovebox/engines/triage/internal/rules"
)

// maxRuleFile bounds one file of rules, in bytes.
const maxRuleFile = 1 << 20

// Rules are an operator's capability rules.
type Rules struct{ rules []rules.Rule }

// ReadRules reads and tests rule files, and the .toml files in folders.
func ReadRules(paths ...string) (*Rules, error) {
	all := new(Rules)
	for _, path := range paths {
		files, err := ruleFiles(path)
		for i := 0; err == nil && i < len(files); i++ {
			path, err = files[i], all.read(files[i])
		}
		if err != nil {
			return nil, &hinted{fmt.Errorf("capability rules in %s: %w", path, err), "correct it; docs/capabilities.md describes the format"}
		}
	}
	return all, nil
}

func ruleFiles(path string) (files []string, err error) {
	if info, err := os.Stat(path); err != nil || !info.IsDir() {
		return []string{path}, err
	}
	entries, err := os.ReadDir(path)
	for _, entry := range entries {
		if strings.EqualFold(filepath.Ext(entry.Name()), ".toml") && !strings.HasPrefix(entry.Name(), ".") {
			files = append(files, filepath.Join(path, entry.Name()))
		}
	}
	if err == nil && len(files) == 0 {
		err = fmt.Errorf("no .toml file: %w", os.ErrNotExist)
	}
	return files, err
}

func (all *Rules) read(path string) error {
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	defer f.Close()
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(f, unicode.BOMOverride(unicode.UTF8.NewDecoder())), maxRuleFile+1))
	if err == nil && len(text) > maxRuleFile {
		err = fmt.Errorf("it has more than %d bytes", maxRuleFile)
	}
	if err != nil {
		return err
	}
	parsed, err := rules.Parse(string(text))
	for _, r := range parsed {
		if same := func(other rules.Rule) bool { return other.ID == r.ID }; slices.ContainsFunc(all.rules, same) || slices.ContainsFunc(rules.Builtin(), same) {
			return fmt.Errorf("the id %.60q is taken", r.ID)
		}
		all.rules = append(all.rules, r)
	}
	return err
}
