package code

import (
	"encoding/json"
	"errors"
	"fmt"
	"go/parser"
	"go/scanner"
	"go/token"
	"io"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/BurntSushi/toml"
	"github.com/tailscale/hujson"
	"go.yaml.in/yaml/v3"

	"glovebox/engines/internal/syntax"
)

// Fault is a syntax error.
type Fault struct {
	Line    int
	Message string
}

// Faults lists the file's syntax errors. checked is false for a kind of file that is not
// known. Most parsers stop at the first. before is the file's earlier version, which tells
// its dialect.
func (f *File) Faults(before *File) (faults []Fault, checked bool) {
	switch extension := strings.ToLower(path.Ext(f.Name)); {
	case f.Language == syntax.Go:
		return goFaults(f.Text), true
	case f.Language == syntax.Python:
		return slices.Concat(indentationFaults(f.Text), f.treeFaults(), f.python2Faults(before)), true
	case f.Language == syntax.PlainC:
		// Where the grammar was already lost, any edit moves its complaints about.
		doubtful := func(fault Fault) bool {
			return f.mayBeMacro(fault) || before.root.HasError() && !strings.HasSuffix(fault.Message, "is missing")
		}
		return append(f.bracketFaults(), slices.DeleteFunc(f.treeFaults(), doubtful)...), true
	case f.root != nil:
		return f.treeFaults(), true
	case extension == ".json" || extension == ".jsonc":
		name := path.Base(f.Name)
		comments := extension == ".jsonc" || strings.HasPrefix(name, "tsconfig") || strings.HasPrefix(name, "jsconfig") || strings.Contains("/"+f.Name, "/.vscode/")
		return jsonFaults(f.Text, comments || before.Text != "" && !json.Valid([]byte(before.Text))), true
	case extension == ".yaml" || extension == ".yml":
		return yamlFaults(f.Text), true
	case extension == ".toml":
		_, err := toml.Decode(f.Text, new(any))
		return faultOf(err), true
	}
	return nil, false
}

func (f *File) treeFaults() (faults []Fault) {
	for _, n := range f.tree.Errors() {
		if n.IsMissing() {
			faults = append(faults, Fault{n.Line(), fmt.Sprintf("%q is missing", n.Kind())})
		} else {
			first, _, _ := strings.Cut(n.Text(), "\n")
			faults = append(faults, Fault{n.Line(), fmt.Sprintf("it does not parse from %.60q on", first)})
		}
	}
	if faults == nil && f.root.HasError() { // a token is missing that the tree does not show
		n := f.root
		for i := 0; i >= 0; {
			if i = slices.IndexFunc(n.Children(), (*syntax.Node).HasError); i >= 0 {
				n = n.Children()[i]
			}
		}
		faults = append(faults, Fault{n.Line(), "a statement does not end where it should"})
	}
	return faults
}

func goFaults(text string) (faults []Fault) {
	_, err := parser.ParseFile(token.NewFileSet(), "", text, parser.SkipObjectResolution)
	list, _ := errors.AsType[scanner.ErrorList](err)
	for _, e := range list {
		faults = append(faults, Fault{strings.Count(text[:min(e.Pos.Offset, len(text))], "\n") + 1, e.Msg}) // whatever a //line comment says
	}
	return faults
}

// python2Faults finds what the grammar takes from Python 2, in a file that had none of it.
func (f *File) python2Faults(before *File) (faults []Fault) {
	find := func(in *File) (found []Fault) {
		in.walk(func(n *syntax.Node, _ []*syntax.Node) {
			if is(n, "print_statement", "exec_statement") && n.OfKind("chevron") == nil {
				found = append(found, Fault{n.Line(), "the call lacks its parentheses"})
			}
		})
		return found
	}
	if len(find(before)) > 0 {
		return nil
	}
	return find(f)
}

func jsonFaults(text string, comments bool) []Fault {
	if comments {
		_, err := hujson.Parse([]byte(text))
		return faultOf(err)
	}
	if fault, ok := errors.AsType[*json.SyntaxError](json.Unmarshal([]byte(text), new(json.RawMessage))); ok {
		return []Fault{{strings.Count(text[:max(fault.Offset-1, 0)], "\n") + 1, fault.Error()}}
	}
	return nil
}

func yamlFaults(text string) []Fault {
	for documents := yaml.NewDecoder(strings.NewReader(text)); ; {
		if err := documents.Decode(new(yaml.Node)); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return faultOf(err)
		}
	}
}

var placed = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`line (\d+)[^:]*: (.*)`) })

// faultOf reads the line from a parser's message.
func faultOf(err error) []Fault {
	if err == nil {
		return nil
	}
	if m := placed().FindStringSubmatch(err.Error()); m != nil {
		line, _ := strconv.Atoi(m[1])
		return []Fault{{line, m[2]}}
	}
	return []Fault{{1, err.Error()}}
}
