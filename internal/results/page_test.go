package results

import (
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"glovebox/internal/escape"
	"glovebox/internal/testenv"
)

type object = map[string]any

func pagesOf(t rapid.TB, result any) []object {
	body, err := json.Marshal(result)
	if err != nil {
		t.Fatal(err)
	}
	raw, err := paginate(escape.JSON(body), strconv.Itoa)
	if err != nil {
		t.Fatal(err)
	}
	pages := make([]object, len(raw))
	for i, page := range raw {
		reply, err := json.Marshal(object{"structuredContent": json.RawMessage(page), "text": string(page)})
		if err != nil || len(reply) > MaxReply-500 {
			t.Fatalf("page %d makes a reply of %d bytes, %v", i+1, len(reply), err)
		}
		if err := json.Unmarshal(page, &pages[i]); err != nil {
			t.Fatal(err)
		}
		if _, more := pages[i]["next_cursor"]; more != (i < len(raw)-1) {
			t.Fatalf("page %d of %d: next_cursor present: %v", i+1, len(raw), more)
		}
	}
	return pages
}

// merge joins pages the way the manual tells a client to.
func merge(sofar, next any) any {
	switch next := next.(type) {
	case string:
		before, _ := sofar.(string)
		return before + next
	case []any:
		list, _ := sofar.([]any)
		for _, item := range next {
			if o, ok := item.(object); ok && o["continued"] == true {
				delete(o, "continued")
				list[len(list)-1] = merge(list[len(list)-1], o)
			} else {
				list = append(list, item)
			}
		}
		return append([]any{}, list...)
	case object:
		all, ok := sofar.(object)
		if !ok {
			all = object{}
		}
		for key, value := range next {
			all[key] = merge(all[key], value)
		}
		return all
	}
	return next
}

func TestPagesAreBoundedAndJoinToTheResult(t *testing.T) {
	text := rapid.Custom(func(t *rapid.T) any {
		unit := rapid.SampledFrom([]string{"a", "line\n", `"\`, "<&>", "é😀", "\u202e\U000e0041", "\x01"}).Draw(t, "unit")
		return strings.Repeat(unit, rapid.SampledFrom([]int{0, 1, 40, 900, 9000}).Draw(t, "repeats"))
	})
	rows := rapid.Custom(func(t *rapid.T) any {
		list := []any{}
		for i := range rapid.SampledFrom([]int{0, 3, 700}).Draw(t, "rows") {
			list = append(list, object{"n": float64(i), "name": fmt.Sprint("row", i)})
		}
		return list
	})
	children := rapid.Custom(func(t *rapid.T) any {
		list := []any{}
		for range rapid.IntRange(0, 3).Draw(t, "children") {
			list = append(list, object{"text": text.Draw(t, "text"), "inner": object{"rows": rows.Draw(t, "inner")}})
		}
		return list
	})
	testenv.Check(t, func(t *rapid.T) {
		result := object{"status": "complete", "warnings": rows.Draw(t, "warnings"), "size": 1.0}
		for i := range rapid.IntRange(0, 5).Draw(t, "fields") {
			result[fmt.Sprint("f", i)] = rapid.OneOf(text, rows, children).Draw(t, "field")
		}
		joined := object{}
		for _, page := range pagesOf(t, result) {
			if page["status"] != "complete" || page["warnings"] == nil {
				t.Fatalf("a page lacks its status or warnings")
			}
			delete(page, "continues")
			delete(page, "next_cursor")
			delete(joined, "status")
			merge(joined, page)
		}
		got, _ := json.Marshal(joined)
		want, _ := json.Marshal(result)
		if string(got) != string(want) {
			t.Fatalf("the pages join to %d bytes, not to the result's %d", len(got), len(want))
		}
	})
}

func TestALongListDoesNotHideAShortOne(t *testing.T) {
	type result struct {
		Imports []string `json:"imports"`
		IOCs    []string `json:"iocs"`
	}
	first := pagesOf(t, result{strings.Fields(strings.Repeat("CreateFileW ", 10_000)), []string{"example.org"}})[0]
	if diff := cmp.Diff([]any{[]any{"example.org"}, []any{"imports"}}, []any{first["iocs"], first["continues"]}); diff != "" {
		t.Error(diff)
	}
}
