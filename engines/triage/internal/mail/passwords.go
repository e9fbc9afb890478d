package mail

import (
	"slices"
	"strings"
	"unicode"
)

// maxPasswords bounds the guesses, each of which costs a 7z archive a key derivation.
const maxPasswords = 24

// cues announce a password, in lower case. A word has to end with a long one, or be a short one.
var cues = []string{"password", "passwords", "passcode", "passphrase", "passwd", "passwort", "kennwort", "wachtwoord", "contraseña", "clave", "senha", "passe",
	"пароль", "hasło", "heslo", "lösenord", "şifre", "şifresi", "parola", "パスワード", "密码", "密碼", "비밀번호", "pass", "pwd", "pw", "pin", "code", "key"}

// passwords guesses at the passwords that texts give: the words near a cue, first those
// that look like no ordinary word.
func passwords(texts []string) []string {
	const before, after, enough = 4, 14, 256 << 10
	var likely, others []string
	for _, text := range texts {
		words := strings.Fields(strings.NewReplacer("：", ": ", "は", " ", "「", " ", "」", " ").Replace(text[:min(len(text), enough)]))
		for i := 0; i < len(words) && len(likely) < 4*maxPasswords; i++ {
			joined, ok := cutCue(words[i])
			if !ok {
				continue
			}
			next := words[i+1 : min(i+1+after, len(words))]
			likely = append(likely, spellings(joined)...)
			for j, word := range next {
				if announced := strings.ToLower(words[i+j]); odd(word) || announced == "is" || strings.HasSuffix(announced, ":") {
					likely = append(likely, spellings(word)...)
				} else if len(others) < 4*maxPasswords {
					others = append(others, spellings(word)...)
				}
			}
			for _, word := range words[max(i-before, 0):i] {
				if odd(word) {
					likely = append(likely, spellings(word)...)
				}
			}
		}
	}
	var all []string
	for _, guess := range slices.Concat(likely, others) {
		if len(all) < maxPasswords && !slices.Contains(all, guess) {
			all = append(all, guess)
		}
	}
	return all
}

// cutCue reports whether word is a cue, and returns what is joined to it, as in "pw:1234".
func cutCue(word string) (joined string, ok bool) {
	if end := strings.IndexAny(word, ":="); end >= 0 {
		word, joined = word[:end], word[end+1:]
	}
	word = strings.ToLower(strings.TrimFunc(word, func(r rune) bool { return !unicode.IsLetter(r) }))
	return joined, slices.ContainsFunc(cues, func(cue string) bool { return word == cue || len(cue) > 5 && strings.HasSuffix(word, cue) })
}

func odd(word string) bool {
	return strings.ContainsAny(word, "0123456789\"“«*_#$@") || len(word) > 1 && strings.ContainsAny(word[1:], "ABCDEFGHIJKLMNOPQRSTUVWXYZ")
}

// spellings are a word as it stands, and without the marks that may belong to the sentence.
func spellings(word string) []string {
	const shortest, longest = 3, 64
	unquoted := strings.Trim(strings.TrimRight(word, ".,;"), "\"'“”„‘’«»()[]<>*")
	return slices.DeleteFunc([]string{unquoted, word, strings.TrimRight(unquoted, ".,!?。")}, func(s string) bool { return len(s) < shortest || len(s) > longest })
}
