package regex

import "testing"

func TestBacktracks(t *testing.T) {
	for source, want := range map[string]bool{
		`(a+)+$`: true, `^(\w+\s?)*$`: true, `(a|aa)+b`: true, `(.*a)+`: true, `^([a-z]*)*@`: true,
		`a+b+`: false, `(\w+\s)+`: false, `(\.\d+)*`: false, `(ab|cd)+`: false, `("[^"]*")*`: false,
	} {
		if p, ok := Parse(source); !ok || p.Backtracks() != want {
			t.Errorf("%s: want %v", source, want)
		}
	}
}
