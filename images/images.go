// Package images is the catalogue of tool images, with the Dockerfile of each.
package images

import (
	"embed"
	"slices"
	"strings"
)

//go:embed *.Dockerfile
var dockerfiles embed.FS

// DefaultBase is what an image is built on unless the operator names another Debian.
const DefaultBase = "debian:stable-slim"

// ExtrasLabel is the label of a built image that lists, with commas, the [Image.Extras] it has.
const ExtrasLabel = "glovebox.extras"

// Image is one entry of the catalogue.
type Image struct {
	Name     string
	Programs []string
	// Extras are programs that Debian lacks. The operator supplies their makers' archives.
	Extras []string
}

// All lists the images.
func All() []Image {
	return []Image{
		{Name: "binutils", Programs: []string{"strings", "readelf", "objdump", "file", "yara"}},
		{Name: "radare2", Programs: []string{"r2"}},
		{Name: "java", Programs: []string{"baksmali", "procyon"}, Extras: []string{"jadx", "cfr"}},
		{Name: "python", Programs: []string{"python3", "pytest"}},
		{Name: "go", Programs: []string{"go"}},
		{Name: "node", Programs: []string{"node", "jest"}},
	}
}

// With returns the image that is meant to hold a program.
func With(program string) (Image, bool) {
	for _, image := range All() {
		if slices.Contains(image.Programs, program) || slices.Contains(image.Extras, program) {
			return image, true
		}
	}
	return Image{}, false
}

// Ref is the image's name in an engine. No registry answers to it.
func (i Image) Ref() string { return "localhost/glovebox-" + i.Name + ":latest" }

// Has reports whether a build of the image with these labels holds a program.
func (i Image) Has(program string, labels map[string]string) bool {
	return slices.Contains(i.Programs, program) || slices.Contains(strings.Split(labels[ExtrasLabel], ","), program)
}

// BuildCommand is the command that builds the image with a program in it.
func (i Image) BuildCommand(program string) string {
	command := "glovebox image build " + i.Name
	if slices.Contains(i.Extras, program) {
		command += " --" + program + " FILE_OR_URL --" + program + "-sha256 HASH"
	}
	return command
}

// Dockerfile takes its base from the build argument BASE, and each extra from a file of
// that name in the folder "extras".
func (i Image) Dockerfile() []byte {
	text, _ := dockerfiles.ReadFile(i.Name + ".Dockerfile") // a test holds that each is there
	return text
}
