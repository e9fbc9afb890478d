package schema

import (
	"bytes"
	"encoding"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"glovebox/internal/hint"
)

// Unknown is a key that the schema does not have.
type Unknown struct {
	Key     string
	Nearest string
}

// Decode checks doc against s and stores it in dst, leaving absent fields as they
// are. It returns the keys that it passed over, also beside an error.
//
// Values are coerced first where nothing is lost: "5" and 5.0 for 5, "true" for true,
// a list or an object sent as a string, one value for a list of one, null for an
// absent field, and any letter case in keys and enumerations.
func (s *Schema) Decode(doc []byte, dst any) ([]Unknown, error) {
	var d decoder
	clean, err := d.value(s, "", bytes.TrimSpace(doc))
	if err == nil {
		err = json.Unmarshal(clean, dst)
	}
	return d.unknown, err
}

type decoder struct{ unknown []Unknown }

func (d *decoder) value(s *Schema, path string, raw json.RawMessage) (json.RawMessage, error) {
	switch s.Type {
	case "object":
		return d.object(s, path, raw)
	case "array":
		return d.array(s, path, raw)
	case "string":
		return coerceString(s, path, raw)
	case "boolean":
		b, err := strconv.ParseBool(strings.TrimSpace(unquote(raw)))
		if err != nil {
			return nil, mismatch(path, "true or false", raw)
		}
		return strconv.AppendBool(nil, b), nil
	default:
		return coerceNumber(s, path, raw)
	}
}

func (d *decoder) object(s *Schema, path string, raw json.RawMessage) (json.RawMessage, error) {
	var given map[string]json.RawMessage
	if err := json.Unmarshal([]byte(unquote(raw)), &given); err != nil {
		return nil, mismatch(path, "a JSON object", raw)
	}
	clean := make(map[string]json.RawMessage, len(given))
	for _, key := range slices.Sorted(maps.Keys(given)) {
		name, field := s.field(key)
		if field == nil {
			d.unknown = append(d.unknown, Unknown{join(path, key), join(path, hint.Nearest(name, s.Properties.Names()))})
			continue
		}
		if absent(field, given[key]) {
			continue
		}
		if _, twice := clean[name]; twice {
			return nil, fmt.Errorf("%s is given twice", join(path, name))
		}
		var err error
		if clean[name], err = d.value(field, join(path, name), given[key]); err != nil {
			return nil, err
		}
	}
	for _, name := range s.Required {
		if _, ok := clean[name]; !ok {
			return nil, fmt.Errorf("%s is required", join(path, name))
		}
	}
	return json.Marshal(clean)
}

// field finds the property that key spells, or the schema of a map's values.
func (s *Schema) field(key string) (string, *Schema) {
	if s.Values != nil {
		return key, s.Values
	}
	name := strings.ReplaceAll(strings.ToLower(strings.TrimSpace(key)), "-", "_")
	return name, s.Properties.Get(name)
}

// absent reports whether raw is a client's way of leaving a field out.
func absent(s *Schema, raw json.RawMessage) bool {
	freeText := s.Type == "string" && s.Enum == nil && s.text == nil
	return string(raw) == "null" || string(raw) == `""` && !freeText
}

func (d *decoder) array(s *Schema, path string, raw json.RawMessage) (json.RawMessage, error) {
	var items []json.RawMessage
	if json.Unmarshal([]byte(unquote(raw)), &items) != nil {
		items = []json.RawMessage{raw}
	}
	for i := range items {
		var err error
		if items[i], err = d.value(s.Items, fmt.Sprintf("%s[%d]", path, i), items[i]); err != nil {
			return nil, err
		}
	}
	return json.Marshal(items)
}

func coerceString(s *Schema, path string, raw json.RawMessage) (json.RawMessage, error) {
	if raw[0] == '{' || raw[0] == '[' || string(raw) == "null" {
		return nil, fmt.Errorf("%s must be a string", path) // not quoted: it may be a password
	}
	text := unquote(raw)
	if s.Enum != nil {
		i := slices.IndexFunc(s.Enum, func(v string) bool { return sameChoice(v, strings.TrimSpace(text)) })
		if i < 0 {
			return nil, mismatch(path, "one of "+strings.Join(s.Enum, ", "), raw)
		}
		text = s.Enum[i]
	}
	if s.text != nil {
		parser, _ := reflect.TypeAssert[encoding.TextUnmarshaler](reflect.New(s.text))
		if err := parser.UnmarshalText([]byte(text)); err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
	}
	return json.Marshal(text)
}

// sameChoice also lets the number 4 choose "4.0".
func sameChoice(choice, text string) bool {
	return strings.EqualFold(choice, text) || choice == text+".0"
}

func coerceNumber(s *Schema, path string, raw json.RawMessage) (json.RawMessage, error) {
	const exact = 1 << 53 // past this a float64 loses digits
	v, err := strconv.ParseFloat(strings.TrimSpace(unquote(raw)), 64)
	switch {
	case s.Type == "integer" && (err != nil || v != math.Trunc(v) || math.Abs(v) >= exact):
		return nil, mismatch(path, "a whole number", raw)
	case err != nil || math.IsNaN(v) || math.IsInf(v, 0):
		return nil, mismatch(path, "a number", raw)
	case s.Minimum != nil && v < *s.Minimum:
		return nil, mismatch(path, "at least "+decimal(*s.Minimum), raw)
	case s.Maximum != nil && v > *s.Maximum:
		return nil, mismatch(path, "at most "+decimal(*s.Maximum), raw)
	}
	return json.RawMessage(decimal(v)), nil
}

func decimal(v float64) string { return strconv.FormatFloat(v, 'f', -1, 64) }

// unquote returns the content of a JSON string, and any other value as it is written.
func unquote(raw json.RawMessage) string {
	var s string
	if len(raw) > 0 && raw[0] == '"' && json.Unmarshal(raw, &s) == nil {
		return s
	}
	return string(raw)
}

func mismatch(path, want string, got json.RawMessage) error {
	if path == "" {
		return errors.New("the input must be " + want)
	}
	return fmt.Errorf("%s must be %s, not %.60s", path, want, got)
}

func join(path, key string) string {
	if path == "" {
		return key
	}
	return path + "." + key
}
