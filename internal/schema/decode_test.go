package schema

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

type hunk struct {
	Line int `json:"line"`
}

type input struct {
	Path  string   `json:"file_path"`
	Port  int      `json:"port,omitempty" min:"1" max:"65535"`
	Deep  bool     `json:"deep,omitempty"`
	Mode  string   `json:"mode,omitempty" enum:"full,4.0"`
	Args  []string `json:"args,omitempty"`
	Hunks []hunk   `json:"hunks,omitempty"`
}

func TestDecodeCoercesWithoutLoss(t *testing.T) {
	for doc, want := range map[string]input{
		`{"file_path": "a", "port": "5", "deep": "True"}`:          {Path: "a", Port: 5, Deep: true},
		`{"File-Path": 42, "port": 5.0, "mode": "FULL"}`:           {Path: "42", Port: 5, Mode: "full"},
		`{"file_path": "", "port": null, "mode": "", "args": ""}`:  {},
		`{"file_path": "[1]", "args": "[\"-h\", 2]", "mode": 4}`:   {Path: "[1]", Args: []string{"-h", "2"}, Mode: "4.0"},
		`{"file_path": "a", "args": "-h", "hunks": {"line": "3"}}`: {Path: "a", Args: []string{"-h"}, Hunks: []hunk{{3}}},
		`"{\"file_path\": \"a\"}"`:                                 {Path: "a"},
	} {
		var got input
		unknown, err := For[input]().Decode([]byte(doc), &got)
		if diff := cmp.Diff(want, got); diff != "" || err != nil || unknown != nil {
			t.Errorf("%s: %v %v %s", doc, err, unknown, diff)
		}
	}
}

func TestDecodeNamesWhatIsWrong(t *testing.T) {
	for doc, want := range map[string]string{
		`{}`:                                     "file_path is required",
		`[]`:                                     "must be a JSON object",
		`{"file_path": `:                         "must be a JSON object",
		`{"file_path": ["a"]}`:                   "file_path must be a string",
		`{"file_path": "a", "FILE_PATH": "b"}`:   "file_path is given twice",
		`{"file_path": "a", "port": 5.5}`:        "port must be a whole number, not 5.5",
		`{"file_path": "a", "port": "NaN"}`:      "port must be a whole number",
		`{"file_path": "a", "port": 0}`:          "port must be at least 1",
		`{"file_path": "a", "port": 70000}`:      "port must be at most 65535",
		`{"file_path": "a", "deep": "perhaps"}`:  "deep must be true or false",
		`{"file_path": "a", "mode": "x"}`:        "mode must be one of full, 4.0",
		`{"file_path": "a", "hunks": [{}]}`:      "hunks[0].line is required",
		`{"file_path": "a", "args": ["", null]}`: "args[1] must be a string",
	} {
		if _, err := For[input]().Decode([]byte(doc), new(input)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", doc, err, want)
		}
	}
}

func TestDecodeSuggestsTheNearestKey(t *testing.T) {
	got, _ := For[input]().Decode([]byte(`{"path": "a", "hunks": [{"lien": 1}]}`), new(input))
	if diff := cmp.Diff([]Unknown{{"hunks[0].lien", "hunks[0].line"}}, got); diff != "" {
		t.Error(diff)
	}
	got, _ = For[input]().Decode([]byte(`{"path": "a"}`), new(input))
	if diff := cmp.Diff([]Unknown{{"path", "file_path"}}, got); diff != "" {
		t.Error(diff)
	}
}

func TestEncodeWritesNoNull(t *testing.T) {
	type inner struct {
		List []string `json:"list"`
	}
	got, err := Encode(&struct {
		Rows    []inner         `json:"rows"`
		Pointer *inner          `json:"pointer"`
		Map     map[string]int  `json:"map"`
		Raw     json.RawMessage `json:"raw,omitempty"`
	}{Rows: []inner{{}}, Pointer: &inner{}})
	if want := `{"rows":[{"list":[]}],"pointer":{"list":[]},"map":{}}`; string(got) != want || err != nil {
		t.Errorf("got %s, %v", got, err)
	}
}

func FuzzDecode(f *testing.F) {
	f.Add(`{"file_path": "a", "port": "5", "hunks": "[{\"line\": 1}]"}`)
	f.Fuzz(func(t *testing.T, doc string) {
		var in input
		if _, err := For[input]().Decode([]byte(doc), &in); err == nil && (in.Port < 0 || in.Port > 65535) {
			t.Errorf("port %d passed", in.Port)
		}
	})
}
