package triageview

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"

	"glovebox/engines/triage/report"
	"glovebox/internal/escape"
	"glovebox/internal/version"
)

// object has the properties of every kind of STIX object that is written.
type object struct {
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
	ObjectRefs []string `json:"object_refs,omitempty"`

	Description    string   `json:"description,omitempty"`
	IndicatorTypes []string `json:"indicator_types,omitempty"`
	Pattern        string   `json:"pattern,omitempty"`
	PatternType    string   `json:"pattern_type,omitempty"`
	ValidFrom      string   `json:"valid_from,omitempty"`

	References []reference `json:"external_references,omitempty"`
}

type reference struct {
	Source string `json:"source_name"`
	ID     string `json:"external_id"`
}

type bundle struct {
	Type    string    `json:"type"`
	ID      string    `json:"id"`
	Objects []*object `json:"objects,omitempty"`

	now  string
	once map[string]*object
}

var observableTypes = map[string]string{report.IPv4: "ipv4-addr", report.IPv6: "ipv6-addr", report.Domain: "domain-name", report.URL: "url", report.Email: "email-addr"}

// STIX writes a STIX 2.1 bundle. Every file and address is an observable. Only those of
// a suspicious file also become indicators, since receivers act on those.
func STIX(w io.Writer, trees []*report.Tree) error {
	b := &bundle{Type: "bundle", ID: "bundle--" + uuid.NewString(), now: time.Now().UTC().Format("2006-01-02T15:04:05.000Z"), once: map[string]*object{}}
	for _, tree := range ranked(trees) {
		parents := map[string]*object{tree.Ref: b.file(&tree.File)}
		for i := range tree.Children {
			c := &tree.Children[i]
			file := b.file(&c.File)
			if parent := parents[c.Parent]; parent != nil && !slices.Contains(parent.ContainsRefs, file.ID) {
				parent.ContainsRefs = append(parent.ContainsRefs, file.ID)
			}
			parents[c.Ref] = file
		}
	}
	doc, err := json.MarshalIndent(b, "", "  ")
	if err == nil {
		_, err = w.Write(append(escape.JSON(doc), '\n'))
	}
	return err
}

func (b *bundle) file(f *report.File) *object {
	file := &object{Type: "file", Name: path.Base(f.Path), Size: &f.Size}
	identity := fmt.Sprintf(`{"name":%s}`, quote(file.Name))
	if h := f.Hashes; h.SHA256 != "" {
		file.Hashes = map[string]string{"MD5": h.MD5, "SHA-1": h.SHA1, "SHA-256": h.SHA256}
		if identity = fmt.Sprintf(`{"hashes":{"MD5":%s},%s`, quote(h.MD5), identity[1:]); h.SSDeep != "" {
			file.Hashes["SSDEEP"] = h.SSDeep
		}
	}
	file, isNew := b.observable(file, identity)
	if !isNew {
		return file
	}
	analysis := b.add(&object{Type: "malware-analysis", Product: "glovebox", Version: version.Number, Result: "unknown", SampleRef: file.ID})
	suspicious := f.Assessment.Level == report.Suspicious
	if suspicious && f.Hashes.SHA256 != "" {
		analysis.Result = "suspicious"
		b.indicator("file:hashes.'SHA-256'", f.Hashes.SHA256, strings.Join(f.Assessment.Reasons, "; "))
	}
	listed := map[string]bool{}
	for _, i := range f.IOCs {
		if kind := observableTypes[i.Type]; kind != "" {
			o, _ := b.observable(&object{Type: kind, Value: i.Value}, fmt.Sprintf(`{"value":%s}`, quote(i.Value)))
			if !listed[o.ID] {
				listed[o.ID], analysis.Observed = true, append(analysis.Observed, o.ID)
			}
			if suspicious {
				b.indicator(kind+":value", i.Value, fmt.Sprintf("At %s (%s) in the suspicious file %s. It may be harmless by itself.", i.OffsetHex, i.Encoding, f.Ref))
			}
		}
	}
	b.note(f, analysis)
	return file
}

// note has what STIX has no property for: the reasons, and what was not seen.
func (b *bundle) note(f *report.File, analysis *object) {
	lines := slices.Concat(f.Assessment.Reasons, each(f.NotSeen, func(g report.Gap) string { return "not seen: " + g.Message }))
	if len(lines)+len(f.Capabilities) == 0 {
		return
	}
	about := []string{analysis.ID, analysis.SampleRef}
	for _, c := range f.Capabilities {
		if b.once[c.Rule] == nil {
			b.once[c.Rule] = b.add(&object{Type: "attack-pattern", Name: c.Name, References: []reference{{"mitre-attack", c.Attack}}})
		}
		about = append(about, b.once[c.Rule].ID)
	}
	b.add(&object{Type: "note", Content: join("\n", Level(f.Assessment.Level), strings.Join(lines, "\n")), ObjectRefs: about})
}

func (b *bundle) indicator(property, value, why string) {
	pattern := fmt.Sprintf("[%s = '%s']", property, strings.NewReplacer(`\`, `\\`, `'`, `\'`).Replace(value))
	if b.once[pattern] == nil {
		b.once[pattern] = b.add(&object{Type: "indicator", Name: escape.Defang(value), Description: why,
			IndicatorTypes: []string{"anomalous-activity"}, Pattern: pattern, PatternType: "stix", ValidFrom: b.now})
	}
}

// add gives a domain object its random id and its times.
func (b *bundle) add(o *object) *object {
	o.SpecVersion, o.ID, o.Created, o.Modified = "2.1", o.Type+"--"+uuid.NewString(), b.now, b.now
	b.Objects = append(b.Objects, o)
	return o
}

// observable adds o unless it is there. Its id follows from the canonical JSON of its
// identifying properties, as section 2.9 of the standard has it.
func (b *bundle) observable(o *object, identity string) (_ *object, isNew bool) {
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
