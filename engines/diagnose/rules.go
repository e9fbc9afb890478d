package diagnose

import (
	"bytes"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"syscall"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"glovebox/engines/internal/advice"
	"glovebox/sandbox"
)

// Limits on one set of rules.
const (
	maxRuleBytes = 64 << 20
	maxRuleFiles = 5000
)

const rulesDir = "rules"

var ruleStart = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\brule\s`) })

var includeLine = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?m)^\s*include\s+"([^"/][^"]*)"`) })

// Rules are YARA rules in source form.
type Rules struct {
	open  func(string) (*os.File, error)
	named []string          // those to compile; the rest are included
	text  map[string][]byte // by path
	size  int
}

// ReadRules reads rule files, the .yar and .yara files under folders, and what they include.
func ReadRules(paths ...string) (*Rules, error) {
	var files []string
	for _, root := range paths {
		if info, err := os.Stat(root); err != nil || !info.IsDir() {
			files = append(files, root)
			continue
		}
		err := filepath.WalkDir(root+"/", func(name string, entry fs.DirEntry, err error) error {
			if ext := strings.ToLower(filepath.Ext(name)); err == nil && !entry.IsDir() && (ext == ".yar" || ext == ".yara") {
				files = append(files, name)
			}
			return err
		})
		if err != nil {
			return nil, advice.Errorf("check the path", "read the YARA rules: %w", err)
		}
	}
	return ReadRuleFiles(func(name string) (*os.File, error) { return os.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0) }, files...)
}

// ReadRuleFiles reads rule files and what they include, all through open.
func ReadRuleFiles(open func(name string) (*os.File, error), names ...string) (*Rules, error) {
	if len(names) == 0 {
		return nil, errNoRules()
	}
	r := &Rules{open: open, text: map[string][]byte{}}
	included := map[string]bool{}
	for _, name := range names {
		if err := r.read(filepath.Clean(name), included); err != nil {
			return nil, err
		}
		r.named = append(r.named, filepath.Clean(name))
	}
	// yara takes an empty file, and its silence would pass for a scan that found nothing.
	if !slices.ContainsFunc(slices.Collect(maps.Values(r.text)), ruleStart().Match) {
		return nil, advice.Errorf("give rules in source form", "there is no YARA rule in %.200q", strings.Join(names, ", "))
	}
	// A file that another includes would otherwise match twice.
	if alone := slices.DeleteFunc(slices.Clone(r.named), func(name string) bool { return included[name] }); len(alone) > 0 {
		r.named = alone
	}
	return r, nil
}

func (r *Rules) read(name string, included map[string]bool) error {
	if _, done := r.text[name]; done {
		return nil
	}
	f, err := r.open(name)
	if err != nil {
		return fmt.Errorf("read the YARA rules: %w", err)
	}
	// yara takes neither a byte-order mark nor UTF-16.
	decoded := transform.NewReader(f, unicode.BOMOverride(encoding.Nop.NewDecoder()))
	text, err := io.ReadAll(io.LimitReader(decoded, int64(maxRuleBytes-r.size+1)))
	f.Close()
	if err != nil {
		return fmt.Errorf("read the YARA rules in %q: %w", name, err)
	}
	r.text[name] = text
	if r.size += len(text); r.size > maxRuleBytes || len(r.text) > maxRuleFiles {
		return advice.Errorf("scan with fewer rules at a time", "the YARA rules are past the limit of %d MiB in %d files", maxRuleBytes>>20, maxRuleFiles)
	}
	for _, m := range includeLine().FindAllSubmatch(text, -1) {
		other := filepath.Join(filepath.Dir(name), string(m[1]))
		included[other] = true
		if err := r.read(other, included); err != nil {
			return err
		}
	}
	return nil
}

func (r *Rules) inputs() (inputs []sandbox.Input) {
	for name, text := range r.text {
		inputs = append(inputs, sandbox.Input{Name: inside(name), Data: bytes.NewReader(text), Size: int64(len(text))})
	}
	return inputs
}

// arguments gives each file a namespace, since collections reuse rule names.
func (r *Rules) arguments() (args []string) {
	for i, name := range r.named {
		args = append(args, fmt.Sprintf("r%d:%s", i, path.Join(sandbox.InputDir, inside(name))))
	}
	return args
}

// inside keeps files in their places relative to each other, which includes rely on.
func inside(name string) string {
	abs, _ := filepath.Abs(name) // it only has to be the same each time
	return path.Join(rulesDir, abs)
}

func errNoRules() error {
	return advice.Errorf("name a rule file in the arguments, or have the operator set yara_rules under [sandbox]", "yara has no rules: no .yar or .yara file was given")
}
