package config

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/BurntSushi/toml"
	"github.com/tailscale/hujson"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"glovebox/internal/schema"
)

// Limits on a configuration file. The TOML parser's cost grows with the square of the
// nesting, which the second one bounds.
const (
	maxFileSize = 256 << 10
	maxNesting  = 64
)

// decodeFile reads TOML, or JSON if name says so, over the defaults in dst. The keys
// may stand under table, if there is one. It returns a warning for each unknown key.
func decodeFile[T any](r io.Reader, name, table string, dst *T) (warnings []string, err error) {
	defer func() {
		if err != nil {
			err = fmt.Errorf("%s: %w", name, err)
		}
	}()
	doc, err := readText(r)
	if err == nil && strings.HasSuffix(name, ".json") {
		doc, err = plainJSON(doc)
	} else if err == nil {
		doc, err = tomlToJSON(doc)
	}
	if err == nil {
		doc, err = liftTable(doc, table)
	}
	if err != nil {
		return nil, err
	}
	unknown, err := schema.For[T]().Decode(doc, dst)
	const mostNamed = 20
	for _, u := range unknown[:min(len(unknown), mostNamed)] {
		warnings = append(warnings, fmt.Sprintf("%s: unknown key %.80q is ignored; the nearest known key is %q", name, u.Key, u.Nearest))
	}
	if len(unknown) > mostNamed {
		warnings = append(warnings, fmt.Sprintf("%s: %d more unknown keys are ignored", name, len(unknown)-mostNamed))
	}
	return warnings, err
}

// readText returns UTF-8 with LF line ends, however the file was saved.
func readText(r io.Reader) ([]byte, error) {
	raw, err := io.ReadAll(io.LimitReader(r, maxFileSize+1))
	if err != nil {
		return nil, err
	}
	if len(raw) > maxFileSize {
		return nil, fmt.Errorf("larger than the limit of %d KiB", maxFileSize>>10)
	}
	unmarked := unicode.UTF8
	switch {
	case len(raw) > 1 && raw[1] == 0:
		unmarked = unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)
	case len(raw) > 1 && raw[0] == 0:
		unmarked = unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)
	case !utf8.Valid(raw):
		unmarked = charmap.Windows1252
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(unmarked.NewDecoder()), raw)
	return []byte(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(text))), err
}

// plainJSON takes out comments and trailing commas.
func plainJSON(text []byte) ([]byte, error) {
	if deeplyNested(text) {
		return nil, errTooDeep
	}
	return hujson.Standardize(append(text, '\n'))
}

var errTooDeep = fmt.Errorf("nested more than %d deep", maxNesting)

func tomlToJSON(text []byte) ([]byte, error) {
	if deeplyNested(text) {
		return nil, errTooDeep
	}
	var tree any
	if err := toml.Unmarshal(text, &tree); err != nil {
		if parse, ok := errors.AsType[toml.ParseError](err); ok {
			return nil, fmt.Errorf("line %d: %s", parse.Position.Line, parse.Message)
		}
		return nil, err
	}
	return json.Marshal(tree)
}

// deeplyNested looks for brackets within brackets and for long dotted keys.
func deeplyNested(text []byte) bool {
	depth, dots := 0, 0
	for _, c := range text {
		switch c {
		case '[', '{':
			depth++
		case ']', '}':
			depth = max(depth-1, 0)
		case '.':
			dots++
		case '\n', ',', '=':
			dots = 0
		}
		if depth > maxNesting || dots > maxNesting {
			return true
		}
	}
	return false
}

// liftTable moves the keys under table to the top, beside any that are there.
func liftTable(doc []byte, table string) ([]byte, error) {
	var top map[string]json.RawMessage
	if err := json.Unmarshal(doc, &top); err != nil {
		return nil, errors.New("the file must hold one JSON object")
	}
	for _, key := range slices.Collect(maps.Keys(top)) {
		if table != "" && strings.EqualFold(key, table) {
			inner := top[key]
			delete(top, key)
			if json.Unmarshal(inner, &top) != nil {
				return nil, fmt.Errorf("%s must be a table", table)
			}
		}
	}
	return json.Marshal(top)
}
