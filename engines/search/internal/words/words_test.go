package words

import "testing"

func TestTerms(t *testing.T) {
	for text, want := range map[string]string{
		"parseHTTPHeader_v2(x, x)": "parse http header v2 parsehttpheaderv2 x ",
		"__init__ MAX_SIZE":        "init max size maxsize ",
		"userIDs b64Encode":        "user ids userids b64 encode b64encode ",
		"größeÄndern \"a*\" _":     "größe ändern größeändern a ",
	} {
		if got := Terms(text); got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}
