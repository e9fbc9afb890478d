package office

import "testing"

func TestExpand(t *testing.T) {
	// The example in MS-OVBA 3.2.2.
	const compressed = "\x01\x2f\xb0\x00#aaabcde\x82f\x00\x70aghij\x01\x38\x08akl\x00\x30mnop\x06q\x02\x70\x04\x10rstuv\x10wxyz\x00\x3c"
	const want = "#aaabcdefaaaaghijaaaaaklaaamnopqaaaaaaaaaaaarstuvwxyzaaa"
	if got, whole := (&compound{room: 1 << 10}).expand([]byte(compressed)); string(got) != want || !whole {
		t.Errorf("got %q, %v", got, whole)
	}
	if _, whole := (&compound{room: len(compressed) + 10}).expand([]byte(compressed)); whole {
		t.Error("a module that is past the limit counts as whole")
	}
}
