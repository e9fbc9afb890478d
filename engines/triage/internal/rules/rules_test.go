package rules

import (
	"encoding/json"
	"io/fs"
	"os"
	"strings"
	"testing"

	"github.com/BurntSushi/toml"
	"github.com/santhosh-tekuri/jsonschema/v6"
)

func TestEachBuiltinRulePassesItsCases(t *testing.T) {
	seen := map[string]bool{}
	for _, r := range Builtin() {
		if err := r.Check(); err != nil || seen[r.ID] {
			t.Errorf("%s: %v, repeated: %v", r.ID, err, seen[r.ID])
		}
		seen[r.ID] = true
	}
	if len(seen) < 60 {
		t.Errorf("only %d rules", len(seen))
	}
}

func TestBuiltinRulesFitTheSchema(t *testing.T) {
	schema, err := jsonschema.NewCompiler().Compile("schema.json")
	if err != nil {
		t.Fatal(err)
	}
	names, _ := fs.Glob(builtin, "builtin/*.toml")
	for _, name := range names {
		var doc any
		if _, err := toml.DecodeFS(builtin, name, &doc); err != nil {
			t.Fatal(err)
		}
		text, _ := json.Marshal(doc)
		if err := json.Unmarshal(text, &doc); err != nil {
			t.Fatal(err)
		}
		if err := schema.Validate(doc); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
	text, _ := os.ReadFile("schema.json")
	for _, trait := range Traits {
		if !strings.Contains(string(text), `"`+trait+`"`) {
			t.Errorf("the schema lacks the trait %s", trait)
		}
	}
}

const good = `[[rule]]
id = "ours"
name = "greet"
attack = "T1059"
severity = "low"
needs = [{ text = ["hello"] }, { api = ["Beep"] }]
matches = ["text:say HELLO", "api:BeepW"]
misses = ["text:hello"]
`

func TestFaultyRulesAreRefused(t *testing.T) {
	if _, err := Parse(good); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct{ old, replacement, want string }{
		{"severity", "sevrity", `unknown key "rule.sevrity"`},
		{`"low"`, `"grave"`, "not one of info"},
		{"T1059", "1059", "not a technique"},
		{`["hello"]`, `["hi"]`, "5 or more"},
		{`api = ["Beep"]`, `trait = ["odd"]`, `trait "odd"`},
		{`api = ["Beep"]`, `api = ["Beep"], count = 2`, "asks for 2"},
		{"api:BeepW", "api:Boop", "does not match its own"},
		{`["text:hello"]`, `["text:hello", "api:Beep"]`, "matches its own misses"},
		{`misses = ["text:hello"]`, "", "are required"},
		{good, "", "no [[rule]]"},
	} {
		if _, err := Parse(strings.Replace(good, c.old, c.replacement, 1)); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s → %s: got %v, want %q", c.old, c.replacement, err, c.want)
		}
	}
}
