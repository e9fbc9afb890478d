// Package patch works out what an edit would make of a file, and puts it through the gates.
//
// It writes nothing. Start at [Propose], then [Reviewer.Review].
package patch

import (
	"cmp"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"glovebox/engines/internal/advice"
	"glovebox/engines/patch/internal/edit"
)

// MaxSize is the largest file that is patched, in bytes.
const MaxSize = 2 << 20

// Hunk replaces a piece of a file. Lines count from 1, in the file as it is.
type Hunk struct {
	StartLine   int     `json:"start_line,omitempty" min:"0" max:"100000000"`
	EndLine     int     `json:"end_line,omitempty" min:"0" max:"100000000" help:"To insert before start_line, leave this and target_content out."`
	Target      *string `json:"target_content,omitempty" help:"The text to replace, copied exactly. If it is not at those lines, it must occur only once."`
	Replacement string  `json:"replacement_content"`
}

// Edit is a change in exactly one of three forms.
type Edit struct {
	Hunks   []Hunk
	Diff    string
	Content *string
}

// Proposal is a file as an edit would leave it.
type Proposal struct {
	Name    string // its path in the project
	Content []byte // in the original's encoding, with its line ends
	Diff    string // as it would really be applied
	Added   int
	Removed int

	original      []byte // nil for a new file
	before, after string // with LF after every line
	changes       []edit.Change
}

// Propose applies e to original, which is nil if the file does not exist yet.
func Propose(name string, original []byte, e Edit) (*Proposal, error) {
	doc, err := edit.Decode(original)
	if err != nil {
		return nil, advice.Errorf("name a text file", "%q cannot be patched: %w", name, err)
	}
	p := &Proposal{Name: name, original: original, before: doc.Text}
	unterminated := doc.Unterminated
	switch hasHunks, hasDiff, hasContent := len(e.Hunks) > 0, e.Diff != "", e.Content != nil; {
	case hasHunks && !hasDiff && !hasContent:
		p.after, err = edit.Hunks(doc.Text, hunksOf(e.Hunks))
	case hasDiff && !hasHunks && !hasContent:
		p.after, unterminated, err = edit.Unified(doc, name, e.Diff)
	case hasContent && !hasHunks && !hasDiff:
		if len(original) == 0 { // there is no form to keep, so the content's own holds
			doc, err = edit.Decode([]byte(*e.Content))
		}
		p.after, unterminated = edit.Normalise(strings.TrimPrefix(*e.Content, "\ufeff")), !strings.HasSuffix(*e.Content, "\n")
	default:
		err = advice.Errorf("give exactly one of hunks, unified_diff and patched_content", "the patch comes in no form, or in several")
	}
	if err == nil {
		p.Content, err = doc.Encode(p.after, unterminated)
	}
	if err = cmp.Or(err, p.check()); err != nil {
		return nil, err
	}
	p.describe()
	return p, nil
}

func hunksOf(hunks []Hunk) (all []edit.Hunk) {
	for _, h := range hunks {
		all = append(all, edit.Hunk{Start: h.StartLine, End: h.EndLine, Target: h.Target, Replacement: h.Replacement})
	}
	return all
}

func (p *Proposal) check() error {
	if max(len(p.Content), len(p.original)) > MaxSize {
		return advice.Errorf("edit a file of that size by hand", "%q is, or would be, larger than %d MiB", p.Name, MaxSize>>20)
	}
	if strings.ContainsRune(p.after, 0) {
		return advice.Errorf("write it as an escape", "the new text holds a NUL character")
	}
	return nil
}

func (p *Proposal) describe() {
	p.changes = edit.Changes(p.before, p.after)
	for _, c := range p.changes {
		p.Added, p.Removed = p.Added+c.Added, p.Removed+c.Removed
	}
	old := "a/" + p.Name
	if p.original == nil {
		old = "/dev/null"
	}
	p.Diff = udiff.Unified(old, "b/"+p.Name, p.before, p.after)
}

// touches reports whether a line, from 1, of the new text was added or lies beside a removal.
func (p *Proposal) touches(line int) bool {
	for _, c := range p.changes {
		if line > c.New && line <= c.New+c.Added || c.Added == 0 && (line == c.New || line == c.New+1) {
			return true
		}
	}
	return false
}
