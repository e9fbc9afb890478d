package images

import (
	"strings"
	"testing"
)

func TestEveryImageTakesItsBaseAsAnArgument(t *testing.T) {
	for _, image := range All() {
		if text := string(image.Dockerfile()); !strings.Contains(text, "ARG BASE="+DefaultBase+"\nFROM ${BASE}\n") {
			t.Errorf("%s:\n%s", image.Name, text)
		}
	}
}
