package syntax

import (
	"errors"
	"strings"
	"testing"
)

func TestEachLanguageIsParsedAndGuessed(t *testing.T) {
	for language, source := range map[Language]string{
		Python:     "def f(x):\n    return x\n",
		JavaScript: "const f = (x) => <b>{x}</b>;\n",
		TypeScript: "const f = (x: string) => <string>x;\n",
		TSX:        "const f = (x: string) => <b>{x}</b>;\n",
		Go:         "package p\nfunc f(x int) int { return x }\n",
		Java:       "class A { public int f(int x) { return x; } }\n",
		PlainC:     "#include <stdio.h>\nint f(char *x) { return 1; }\n",
		CPP:        "namespace a { std::string f() { return {}; } }\n",
		Rust:       "fn f(x: u8) -> u8 { x }\n",
	} {
		tree, err := Parse(t.Context(), language, source)
		if err != nil || len(tree.Errors()) > 0 {
			t.Errorf("%s does not parse: %v", language, err)
		}
		if got := Guess(t.Context(), source); got != language {
			t.Errorf("%s is taken for %s", language, got)
		}
		if Detect("A"+strings.ToUpper(language.Extension())) != language || Named(string(language)) != language {
			t.Errorf("%s is not known by its extension or name", language)
		}
	}
}

func TestNodesHaveFieldsAndPlaces(t *testing.T) {
	tree, err := Parse(t.Context(), Python, "# note\ndef f(x):\n    return x\nb = )\n")
	if err != nil {
		t.Fatal(err)
	}
	f := tree.Root.Nth(0)
	if f.Kind() != "function_definition" || f.Child("name").Text() != "f" || f.Line() != 2 || f.EndLine() != 3 {
		t.Errorf("got %s %q at %d-%d", f.Kind(), f.Child("name").Text(), f.Line(), f.EndLine())
	}
	if got := f.Child("none").Nth(3).Text(); got != "" {
		t.Errorf("an absent node has the text %q", got)
	}
	if bad := tree.Errors(); len(bad) != 1 || bad[0].Line() != 4 {
		t.Errorf("got the errors %v, want one on line 4", bad)
	}
}

func TestLimits(t *testing.T) {
	deep := strings.Repeat("[", 2*MaxDepth) + strings.Repeat("]", 2*MaxDepth)
	for source, want := range map[string]error{"": nil, deep: ErrTooDeep, strings.Repeat(" ", MaxSize+1): ErrTooLarge} {
		if _, err := Parse(t.Context(), JavaScript, source); !errors.Is(err, want) {
			t.Errorf("got %v, want %v", err, want)
		}
	}
}
