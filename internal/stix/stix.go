// Package stix builds STIX 2.1 bundles.
package stix

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/google/uuid"

	"glovebox/internal/escape"
)

// Object has the properties of every kind of object that is written.
type Object struct {
	Type        string `json:"type"`
	SpecVersion string `json:"spec_version"`
	ID          string `json:"id"`
	Created     string `json:"created,omitempty"`
	Modified    string `json:"modified,omitempty"`

	Name         string            `json:"name,omitempty"`
	Value        string            `json:"value,omitempty"`
	Hashes       map[string]string `json:"hashes,omitempty"`
	Size         *int64            `json:"size,omitempty"`
	ContainsRefs []string          `json:"contains_refs,omitempty"`

	Product   string   `json:"product,omitempty"`
	Version   string   `json:"version,omitempty"`
	Result    string   `json:"result,omitempty"`
	SampleRef string   `json:"sample_ref,omitempty"`
	Observed  []string `json:"analysis_sco_refs,omitempty"`

	Content    string   `json:"content,omitempty"`
	Authors    []string `json:"authors,omitempty"`
	ObjectRefs []string `json:"object_refs,omitempty"`
	Published  string   `json:"published,omitempty"`

	Description    string   `json:"description,omitempty"`
	IndicatorTypes []string `json:"indicator_types,omitempty"`
	Pattern        string   `json:"pattern,omitempty"`
	PatternType    string   `json:"pattern_type,omitempty"`
	ValidFrom      string   `json:"valid_from,omitempty"`

	References []Reference `json:"external_references,omitempty"`
}

// Reference is an id in another system.
type Reference struct {
	Source string `json:"source_name"`
	ID     string `json:"external_id"`
}

// Bundle is objects, each once.
type Bundle struct {
	Type    string    `json:"type"`
	ID      string    `json:"id"`
	Objects []*Object `json:"objects,omitempty"`
	Now     string    `json:"-"`

	once map[string]*Object
}

// New returns an empty bundle.
func New() *Bundle {
	return &Bundle{Type: "bundle", ID: "bundle--" + uuid.NewString(), Now: time.Now().UTC().Format("2006-01-02T15:04:05.000Z"), once: map[string]*Object{}}
}

// Write writes the bundle as JSON.
func (b *Bundle) Write(w io.Writer) error {
	doc, err := json.MarshalIndent(b, "", "  ")
	if err == nil {
		_, err = w.Write(append(escape.JSON(doc), '\n'))
	}
	return err
}

// Add gives a domain object its random id and its times.
func (b *Bundle) Add(o *Object) *Object {
	o.SpecVersion, o.ID, o.Created, o.Modified = "2.1", o.Type+"--"+uuid.NewString(), b.Now, b.Now
	b.Objects = append(b.Objects, o)
	return o
}

func (b *Bundle) addOnce(key string, o *Object) *Object {
	if b.once[key] == nil {
		b.once[key] = b.Add(o)
	}
	return b.once[key]
}

// Technique adds an ATT&CK technique under a name.
func (b *Bundle) Technique(name, id string) *Object {
	return b.addOnce(name+id, &Object{Type: "attack-pattern", Name: name, References: []Reference{{"mitre-attack", id}}})
}

// SHA256 is the property by which a file is an indicator.
const SHA256 = "file:hashes.'SHA-256'"

// Indicator adds a value that receivers will act on.
func (b *Bundle) Indicator(property, value, why string) *Object {
	pattern := fmt.Sprintf("[%s = '%s']", property, strings.NewReplacer(`\`, `\\`, `'`, `\'`).Replace(value))
	return b.addOnce(pattern, &Object{Type: "indicator", Name: escape.Defang(value), Description: why,
		IndicatorTypes: []string{"anomalous-activity"}, Pattern: pattern, PatternType: "stix", ValidFrom: b.Now})
}

// Address adds an ipv4, ipv6, domain, url or email. For any other kind it returns nil.
func (b *Bundle) Address(kind, value string) *Object {
	kind = map[string]string{"ipv4": "ipv4-addr", "ipv6": "ipv6-addr", "domain": "domain-name", "url": "url", "email": "email-addr"}[kind]
	if kind == "" {
		return nil
	}
	o, _ := b.observable(&Object{Type: kind, Value: value}, fmt.Sprintf(`{"value":%s}`, quote(value)))
	return o
}

// File adds a file, with those of its hashes that are not empty.
func (b *Bundle) File(name string, size int64, hashes map[string]string) (_ *Object, isNew bool) {
	file, identity := &Object{Type: "file", Name: name, Size: &size, Hashes: map[string]string{}}, fmt.Sprintf(`"name":%s}`, quote(name))
	leading := ""
	for _, algorithm := range []string{"SSDEEP", "SHA-256", "SHA-1", "MD5"} { // the last is the standard's first choice
		if sum := hashes[algorithm]; sum != "" {
			file.Hashes[algorithm], leading = sum, fmt.Sprintf(`"hashes":{%q:%s},`, algorithm, quote(sum))
		}
	}
	return b.observable(file, "{"+leading+identity)
}

// observable adds o unless it is there. Its id follows from the canonical JSON of its
// identifying properties, as section 2.9 of the standard has it.
func (b *Bundle) observable(o *Object, identity string) (_ *Object, isNew bool) {
	namespace := uuid.MustParse("00abedb4-aa42-466c-9c01-fed23315a9b7")
	o.SpecVersion, o.ID = "2.1", o.Type+"--"+uuid.NewSHA1(namespace, []byte(identity)).String()
	if known := b.once[o.ID]; known != nil {
		return known, false
	}
	b.once[o.ID], b.Objects = o, append(b.Objects, o)
	return o, true
}

func quote(s string) []byte {
	var b bytes.Buffer
	encoder := json.NewEncoder(&b)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(s) // a string always encodes
	return bytes.TrimSpace(b.Bytes())
}
