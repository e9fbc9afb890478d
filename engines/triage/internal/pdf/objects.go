package pdf

import (
	"bytes"
	"cmp"
	"slices"
	"strconv"

	"glovebox/engines/triage/internal/sample"
)

// file is every object in a PDF file. The cross-reference table is not used: viewers
// rebuild one that is wrong, and it leaves out the objects of earlier revisions.
type file struct {
	facts    *sample.Facts
	objects  []*value
	numbered map[int]*value // the last of each number

	values   int // room for more
	expanded int // room for more bytes
}

func parse(b []byte, facts *sample.Facts) *file {
	f := &file{facts: facts, numbered: map[int]*value{}, values: maxValues, expanded: sample.MaxDocument}
	p := &parser{b: b, room: &f.values}
	for {
		i := bytes.Index(b[p.at:], []byte("obj"))
		if i < 0 {
			break
		}
		id, ok := objectNumber(b[p.at : p.at+i])
		if p.at += i + len("obj"); !ok {
			continue
		}
		v := p.value(0)
		if v == nil {
			break
		}
		if p.take("stream") {
			v.stream = f.streamBytes(p, v)
		}
		f.add(id, v)
	}
	return f
}

func (f *file) add(id int, v *value) { f.objects, f.numbered[id] = append(f.objects, v), v }

// objectNumber reads the first of the two numbers that b ends with.
func objectNumber(b []byte) (id int, ok bool) {
	for range 2 {
		b = bytes.TrimRight(b, " \t\r\n\f\x00")
		rest := bytes.TrimRight(b, "0123456789")
		var err error
		if id, err = strconv.Atoi(string(b[len(rest):])); err != nil {
			return 0, false
		}
		b = rest
	}
	return id, true
}

// streamBytes believes the stated length only if the stream ends there.
func (f *file) streamBytes(p *parser, v *value) []byte {
	const end = "endstream"
	rest := bytes.TrimPrefix(bytes.TrimPrefix(p.b[p.at:], []byte("\r")), []byte("\n"))
	n := f.number(v, "Length")
	if n <= 0 || n > len(rest) || !bytes.Contains(rest[n:min(n+len(end)+2, len(rest))], []byte(end)) {
		if n = bytes.Index(rest, []byte(end)); n < 0 {
			n = len(rest)
			f.facts.Damage("the file ends inside a stream")
		}
	}
	p.at = len(p.b) - len(rest) + n
	return rest[:n]
}

// openObjectStreams adds the objects that are stored, compressed, inside others.
func (f *file) openObjectStreams() {
	for _, v := range slices.Clone(f.objects) {
		if v.stream == nil || f.get(v, "First") == nil || f.get(v, "N") == nil {
			continue
		}
		b := f.content(v)
		first := min(max(f.number(v, "First"), 0), len(b))
		index := (&parser{b: b[:first], room: &f.values}).items("]", 0)
		pairs := slices.Collect(slices.Chunk(index[:len(index)&^1], 2))
		slices.SortStableFunc(pairs, func(a, b []*value) int { return cmp.Compare(a[1].number, b[1].number) })
		p := &parser{b: b[first:], room: &f.values}
		for _, pair := range pairs {
			if offset := pair[1].number; offset < p.at || offset > len(p.b) {
				f.facts.Damage("the objects in an object stream overlap or lie outside it")
				continue
			}
			p.at = pair[1].number
			if object := p.value(0); object != nil {
				f.add(pair[0].number, object)
			}
		}
	}
}

func (f *file) resolve(v *value) *value {
	if v != nil && v.kind == reference {
		return f.numbered[v.number]
	}
	return v
}

// get returns a dictionary's last value for key, with a reference followed.
func (f *file) get(v *value, key string) *value {
	if v == nil || v.kind != dictionary {
		return nil
	}
	f.values -= len(v.items) / 64 // looking in a huge dictionary again and again costs too
	for i := len(v.items)&^1 - 2; i >= 0 && f.values >= 0; i -= 2 {
		if v.items[i].text == key {
			return f.resolve(v.items[i+1])
		}
	}
	return nil
}

func (f *file) number(v *value, key string) int { return cmp.Or(f.get(v, key), new(value)).number }

// text returns the start of a name or a string.
func (f *file) text(v *value, key string) string {
	text := cmp.Or(f.get(v, key), new(value)).text
	text = text[:min(len(text), 4*sample.MaxName)]
	if f.expanded -= len(text); text == "" || f.expanded < 0 { // any number of objects can refer to one string
		return ""
	}
	return string(decodeText([]byte(text)))
}

// list returns the items of an array, or any other value alone.
func (f *file) list(v *value) []*value {
	if v == nil {
		return nil
	}
	if v.kind != array {
		return []*value{v}
	}
	if f.values -= len(v.items); f.values < 0 {
		return nil
	}
	items := make([]*value, len(v.items))
	for i, item := range v.items {
		items[i] = f.resolve(item)
	}
	return items
}
