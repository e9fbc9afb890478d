package doc

import (
	"encoding/json"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/pelletier/go-toml/v2/unstable"
	"github.com/tailscale/hujson"
	"go.yaml.in/yaml/v3"
)

// lines turns rising offsets into line numbers.
type lines struct {
	source       string
	offset, line int
}

func (l *lines) at(offset int) int {
	if offset = min(offset, len(l.source)); offset > l.offset {
		l.line += strings.Count(l.source[l.offset:offset], "\n")
		l.offset = offset
	}
	return l.line + 1
}

// JSON reads a document, which may have comments and trailing commas.
func JSON(source string) (*Node, error) {
	data := []byte(source)
	// hujson recurses without a bound, so what could be deep first meets a decoder that has one.
	if strings.Count(source, "[")+strings.Count(source, "{") > 20_000 {
		if err := json.Unmarshal(data, new(json.RawMessage)); err != nil {
			return nil, err
		}
	}
	value, err := hujson.Parse(data)
	if err != nil {
		return nil, errors.New(strings.TrimPrefix(err.Error(), "hujson: "))
	}
	root := new(Node)
	return root, root.fromJSON(value, &lines{source: source}, 0)
}

func (n *Node) fromJSON(v hujson.Value, l *lines, depth int) error {
	if depth > maxDepth {
		return errTooDeep
	}
	switch v := v.Value.(type) {
	case hujson.Literal:
		n.text = literal(v)
	case *hujson.Object:
		for _, m := range v.Members {
			if err := n.add(literal(m.Name.Value.(hujson.Literal)), l.at(m.Name.StartOffset)).fromJSON(m.Value, l, depth+1); err != nil {
				return err
			}
		}
	case *hujson.Array:
		for _, item := range v.Elements {
			if err := n.add("", l.at(item.StartOffset)).fromJSON(item, l, depth+1); err != nil {
				return err
			}
		}
	}
	return nil
}

func literal(v hujson.Literal) string {
	if text := string(v); text[0] == '"' && !strings.Contains(text, `\`) {
		return text[1 : len(text)-1]
	}
	return v.String()
}

// TOML reads a document. A list of tables is a list.
func TOML(source string) (*Node, error) {
	var p unstable.Parser
	p.Reset([]byte(source))
	root, l := new(Node), &lines{source: source}
	for table := root; p.NextExpression(); {
		switch e := p.Expression(); e.Kind {
		case unstable.Table:
			table = root.descend(e.Key(), l)
		case unstable.ArrayTable:
			table = root.descend(e.Key(), l).add("", l.at(0))
		case unstable.KeyValue:
			table.descend(e.Key(), l).fromTOML(e.Value(), l)
		}
	}
	if fault, ok := errors.AsType[*unstable.ParserError](p.Error()); ok && len(fault.Highlight) > 0 {
		return nil, fmt.Errorf("line %d: %w", l.at(int(p.Range(fault.Highlight).Offset)), fault)
	}
	return root, p.Error()
}

// descend follows a dotted key, making what is not there. Within a list of tables, it goes on in the last.
func (n *Node) descend(key unstable.Iterator, l *lines) *Node {
	for key.Next() {
		if last := len(n.children) - 1; last >= 0 && n.children[last].Key == "" {
			n = n.children[last]
		}
		name, line := string(key.Node().Data), l.at(int(key.Node().Raw.Offset))
		if c := n.child(name); c != nil {
			n = c
		} else {
			n = n.add(name, line)
		}
	}
	return n
}

func (n *Node) fromTOML(v *unstable.Node, l *lines) {
	if v.Kind != unstable.Array && v.Kind != unstable.InlineTable {
		n.text = string(v.Data)
		return
	}
	for members := v.Children(); members.Next(); {
		if m := members.Node(); m.Kind == unstable.KeyValue {
			n.descend(m.Key(), l).fromTOML(m.Value(), l)
		} else {
			n.add("", l.at(int(m.Raw.Offset))).fromTOML(m, l)
		}
	}
}

// YAML reads a stream as a list of its documents. It follows no alias.
func YAML(source string) (*Node, error) {
	root := new(Node)
	for dec := yaml.NewDecoder(strings.NewReader(source)); ; {
		var document yaml.Node
		if err := dec.Decode(&document); errors.Is(err, io.EOF) {
			return root, nil
		} else if err != nil {
			return nil, err
		}
		root.fromYAML(&document)
	}
}

func (n *Node) fromYAML(v *yaml.Node) {
	n.text = v.Value
	for i := 0; i < len(v.Content); i++ {
		key, line := "", v.Content[i].Line
		if v.Kind == yaml.MappingNode {
			key = v.Content[i].Value
			i++
		}
		n.add(key, line).fromYAML(v.Content[i])
	}
}

// XML reads elements and their text, whatever encoding the decoded source still claims.
func XML(source string) (*Node, error) {
	dec := xml.NewDecoder(strings.NewReader(source))
	dec.Entity, dec.CharsetReader = xml.HTMLEntity, func(_ string, r io.Reader) (io.Reader, error) { return r, nil }
	open, text := []*Node{{}}, []byte(nil)
	for len(open) <= maxDepth {
		token, err := dec.Token()
		if errors.Is(err, io.EOF) {
			return open[0], nil
		} else if err != nil {
			return nil, err
		}
		switch top := open[len(open)-1]; t := token.(type) {
		case xml.StartElement:
			line, _ := dec.InputPos()
			open, text = append(open, top.add(t.Name.Local, line)), text[:0]
		case xml.CharData:
			text = append(text, t...)
		case xml.EndElement:
			top.text = strings.TrimSpace(string(text))
			open, text = open[:len(open)-1], text[:0]
		}
	}
	return nil, errTooDeep
}
