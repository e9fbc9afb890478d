package results

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
)

const (
	// MaxReply bounds a whole MCP reply, which holds a page twice: as structured
	// content and, escaped again, as text.
	MaxReply = 40_000

	// pageBudget leaves room for the protocol's wrapping and the paging fields.
	pageBudget = MaxReply - 2_000
)

// repeated are the fields that say how to read a page, so each page has them.
var repeated = []string{`"status"`, `"audit_id"`, `"untrusted"`, `"sandbox"`}

// paginate splits a JSON object into pages of the same shape. Joining their lists and
// strings gives the object back.
//
// Every long field gets a share of every page, so a thousand imports do not keep the
// first indicators off the first one. "continues" names the fields that have more, lest
// a short list be taken for a whole one.
func paginate(body []byte, cursor func(number int) string) ([][]byte, error) {
	top := newPart(body)
	if top.left <= pageBudget {
		return [][]byte{body}, nil
	}
	if !json.Valid(body) || body[0] != '{' {
		return nil, fmt.Errorf("%.20q does not start a JSON object", body)
	}
	top.open()
	var head [][]byte
	all := slices.Clone(top.parts)
	top.parts = slices.DeleteFunc(top.parts, func(p *part) bool {
		if slices.Contains(repeated, string(p.key)) {
			head = append(head, member(p.key, p.raw))
			return true
		}
		return false
	})

	var pages [][]byte
	for len(top.parts) > 0 {
		// Each long field may be named twice more: as empty, and in "continues".
		budget := pageBudget - cost(bytes.Join(head, nil))
		for _, p := range top.parts {
			budget -= 2 * cost(p.key)
		}
		taken := top.takeFields(max(budget, pageBudget/2))
		if len(taken) == 0 { // only a key longer than a page can cause this
			taken = top.takeFields(top.left * 2)
		}
		members := slices.Concat(head, fieldsOfPage(all, taken, len(pages) == 0))
		if len(top.parts) > 0 {
			members = append(members, pagingFields(top.parts, cursor(len(pages)+2)))
		}
		pages = append(pages, enclose('{', members))
	}
	return pages, nil
}

// fieldsOfPage lists what was taken, in the result's order. The first page has every
// field, and every page has warnings, if only as an empty value.
func fieldsOfPage(all []*part, taken map[*part][]byte, first bool) [][]byte {
	var members [][]byte
	for _, p := range all {
		value, ok := taken[p]
		if !ok && !slices.Contains(repeated, string(p.key)) && (first || string(p.key) == `"warnings"`) {
			value = p.empty()
		}
		if value != nil {
			members = append(members, member(p.key, value))
		}
	}
	return members
}

func pagingFields(unfinished []*part, cursor string) []byte {
	var keys [][]byte
	for _, p := range unfinished {
		keys = append(keys, p.key)
	}
	return fmt.Appendf(nil, `"continues":%s,"next_cursor":%q`, enclose('[', keys), cursor)
}

// cost is the size of b in a reply: once as it is, and once inside a JSON string.
func cost(b []byte) int {
	n := 2 * len(b)
	for _, c := range b {
		switch c {
		case '"', '\\':
			n++
		case '<', '>', '&': // the transport writes these as \u00XX, in both copies
			n += 10
		}
	}
	return n
}

func member(key, value []byte) []byte { return slices.Concat(key, []byte(":"), value) }

func enclose(open byte, members [][]byte) []byte {
	const toCloser = ']' - '[' // the same distance holds for braces
	return slices.Concat([]byte{open}, bytes.Join(members, []byte(",")), []byte{open + toCloser})
}
