package assess

import (
	"path"
	"slices"
	"strings"
)

// promises are the formats that a harmless-looking extension leads one to expect.
var promises = []struct{ extensions, formats string }{
	{".pdf", "pdf"},
	{".doc .dot .rtf", "ole rtf ooxml"}, // Word opens any under each name
	{".xls .ppt .pps", "ole ooxml"},
	{".docx .xlsx .pptx .docm .xlsm .pptm", "ooxml ole"}, // an encrypted one is a compound file
	{".odt .ods .odp", "odf"},
	{".jpg .jpeg .png .gif .bmp", "image media"},
	{".mp3 .mp4 .wav .avi .mov", "media"},
	{".txt .csv", "text script html svg mail mbox"},
	{".zip", "zip jar apk ooxml odf"},
}

func baseName(name string) string { return strings.ToLower(name[strings.LastIndexAny(name, `/\`)+1:]) }

// extension is the one that Windows goes by, which drops dots and spaces from a name's end.
func extension(name string) string { return path.Ext(strings.TrimRight(baseName(name), ". ")) }

func runsWhenOpened(extension string) bool {
	return slices.Contains(strings.Fields(".exe .scr .com .pif .cpl .msi .bat .cmd .js .jse .vbs .vbe .wsf .hta .ps1 .lnk .url .jar .chm .reg .xll"), extension)
}

// promised returns the formats that go with an extension, or nil if it promises nothing.
func promised(extension string) []string {
	for _, p := range promises {
		if slices.Contains(strings.Fields(p.extensions), extension) {
			return strings.Fields(p.formats)
		}
	}
	return nil
}

func (s *scale) name() {
	const blanks = " _\u00a0\u2800"
	name, last := baseName(s.Path), extension(s.Path)
	if strings.ContainsAny(name, "\u202d\u202e") {
		s.add(high, "its name has a character that reverses the text, so the extension that is shown is not the real one")
	}
	stem := strings.TrimSuffix(strings.TrimRight(name, ". "), last)
	bare := strings.TrimRight(stem, blanks)
	disguise := runsWhenOpened(last) || slices.Contains([]string{".iso", ".img", ".html", ".htm", ".svg"}, last)
	if first := path.Ext(bare); disguise && promised(first) != nil {
		// Windows itself names shortcuts so, and authors their libraries and pages. Nobody names a program so.
		s.add(either(s.Format == "pe" || len(stem) > len(bare)+2, high, medium), "its name has a double extension: it looks like %s and is %s", first, last)
	}
	formats := promised(last)
	switch {
	case runsWhenOpened(last) && slices.Contains([]string{"mail", "mbox", "pdf", "rtf", "image", "media"}, s.Format):
		// Windows goes by the name, and its script hosts read past a false header.
		s.add(high, "its name ends in %s, so it would be run, but it starts like a harmless file (%s)", last, s.Format)
	case formats == nil || slices.Contains(formats, s.Format) || s.Format == "unknown" || s.Size == 0:
	case slices.Contains([]string{"pe", "elf", "macho", "lnk"}, s.Format):
		s.add(high, "its name ends in %s, but it is a program or a shortcut (%s)", last, s.Format)
	default:
		s.add(low, "its name ends in %s, but its content is %s", last, s.Format)
	}
}
