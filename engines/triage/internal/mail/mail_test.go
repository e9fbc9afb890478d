package mail

import (
	"slices"
	"testing"
)

func TestPasswordsAreFoundHoweverTheyAreGiven(t *testing.T) {
	for text, want := range map[string]string{
		"The password is sunrise.":                          "sunrise",
		"Password for the attached archive:\n\n  \"Ab!7.\"": "Ab!7.",
		"PW:4471":                                             "4471",
		"Use 2026x as the password":                           "2026x",
		"Le mot de passe est « été »":                         "été",
		"Das Archivpasswort lautet Winter!":                   "Winter!",
		"解凍パスワード：k9Lm":                                        "k9Lm",
		"Пароль от архива - 111":                              "111",
		"Never share a password with us. Archive pass: hello": "hello",
	} {
		if got := passwords([]string{text}); !slices.Contains(got, want) {
			t.Errorf("%q gives %q", text, got)
		}
	}
	if got := passwords([]string{"Nothing to guess from 1234"}); got != nil {
		t.Errorf("a text with no cue gives %q", got)
	}
}

func TestRichTextIsExpanded(t *testing.T) {
	// The example in MS-OXRTFCP 3.1.1.
	compressed := "\x2d\x00\x00\x00\x2b\x00\x00\x00LZFu\xf1\xc5\xc7\xa7\x03\x00\x0a\x00rcpg125B2\x0a\xf3 hel\x09\x00 bw\x05\xb0ld}\x0a\x80\x0f\xa0"
	if got := string(expandRTF([]byte(compressed))); got != "{\\rtf1\\ansi\\ansicpg1252\\pard hello world}\r\n" {
		t.Errorf("%q", got)
	}
}
