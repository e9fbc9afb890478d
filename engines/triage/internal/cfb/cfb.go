// Package cfb gives a compound file, the container of old Office documents and Outlook
// messages, as a tree.
package cfb

import (
	"bytes"
	"io"
	"strings"

	"github.com/richardlehane/mscfb"

	"glovebox/engines/triage/internal/sample"
)

// Magic is how a compound file starts.
const Magic = "\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"

const maxDepth = 32

// Entry is a storage or a stream. A nil one is empty. A name lacks the control character
// that some start with.
type Entry struct {
	Name    string
	Entries []*Entry
	Bytes   []byte

	byName map[string]*Entry
}

// Open reads all the streams. It records what is damaged, and returns the rest.
func Open(b []byte, facts *sample.Facts) *Entry {
	r, err := mscfb.New(bytes.NewReader(b))
	if err != nil {
		facts.Damage("its directory cannot be read (%.200s)", sample.Text([]byte(err.Error())))
		return nil
	}
	root, room := new(Entry), int64(len(b)) // streams that share sectors must not multiply the file
	for _, f := range r.File[1:] {
		if len(f.Path) > maxDepth {
			facts.Gap(sample.Limit, "it has storages more than %d deep, which were not seen; extract them in a sandbox", maxDepth)
			continue
		}
		parent := root
		for _, name := range f.Path {
			parent = parent.storage(name)
		}
		if f.FileInfo().IsDir() {
			parent.storage(f.Name)
			continue
		}
		content := make([]byte, max(min(f.Size, room), 0))
		n, _ := io.ReadFull(f, content) // a shortfall is reported next
		if room -= int64(len(content)); int64(n) != f.Size {
			facts.Damage("the stream %.60q cannot be read to its end", f.Name)
		}
		parent.add(&Entry{Name: f.Name, Bytes: content[:n]})
	}
	return root
}

func (e *Entry) storage(name string) *Entry {
	if e.Get(name) == nil {
		e.add(&Entry{Name: name})
	}
	return e.Get(name)
}

func (e *Entry) add(child *Entry) {
	if e.byName == nil {
		e.byName = map[string]*Entry{}
	}
	e.Entries, e.byName[strings.ToLower(child.Name)] = append(e.Entries, child), child
}

// Get returns the entry of that name, in any case, or nil.
func (e *Entry) Get(name string) *Entry {
	if e == nil {
		return nil
	}
	return e.byName[strings.ToLower(name)]
}

// Stream returns the bytes of the stream of that name, or nil.
func (e *Entry) Stream(name string) []byte {
	if stream := e.Get(name); stream != nil {
		return stream.Bytes
	}
	return nil
}
