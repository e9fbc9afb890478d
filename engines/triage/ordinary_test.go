//go:build full

package triage

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"glovebox/engines/triage/report"
)

func TestDocumentsFromRealProgramsAreNotSuspicious(t *testing.T) {
	const address = "https://www.example.com/minutes"
	dir := t.TempDir()
	write(t, dir, "letter.html", []byte(`<html><body><h1>Minutes</h1><p>See <a href="`+address+`">the minutes</a>.</p><table><tr><td>1.5</td></tr></table></body></html>`))
	write(t, dir, "sheet.csv", []byte("item,price\npaper,4.50\n"))
	convert := func(source string, filters ...string) {
		for _, filter := range filters {
			tool(t, dir, "libreoffice-writer libreoffice-calc", "soffice", "-env:UserInstallation=file://"+dir+"/profile", "--headless", "--convert-to", filter, "--outdir", "out", source)
		}
	}
	convert("letter.html", "odt:writer8")
	convert("out/letter.odt", "docx:MS Word 2007 XML", "doc:MS Word 97", "rtf:Rich Text Format", "pdf", "html")
	convert("sheet.csv", "xlsx", "xls", "ods")
	tool(t, dir+"/out", "qpdf", "qpdf", "--object-streams=generate", "letter.pdf", "--add-attachment", "sheet.xlsx", "--", "letter-packed.pdf")
	tool(t, dir+"/out", "python3", "python3", "-c", `
import email.message, pathlib
m = email.message.EmailMessage()
m["From"], m["To"], m["Subject"] = "Zoë <zoe@example.com>", "team@example.com", "Protokoll für März"
m.set_content("The minutes are at `+address+`")
for p in sorted(pathlib.Path().iterdir()):
    m.add_attachment(p.read_bytes(), "application", "octet-stream", filename=p.name)
pathlib.Path("letter.eml").write_bytes(bytes(m))`)

	paths, _ := filepath.Glob(dir + "/out/*")
	equal(t, "files", len(paths), 11)
	for _, path := range paths {
		name := filepath.Base(path)
		tree, err := shared.File(t.Context(), opened(t, read(t, path)), name)
		if err != nil {
			t.Fatal(err)
		}
		equal(t, name, tree.Assessment, report.Assessment{Level: report.NothingFound})
		if strings.HasPrefix(name, "letter") && !slices.ContainsFunc(tree.Links, func(l report.Link) bool { return l.Target == address }) {
			t.Errorf("%s has the links %+v", name, tree.Links)
		}
	}

	for _, streams := range []string{"disable", "generate"} {
		tool(t, dir, "qpdf", "qpdf", "--object-streams="+streams, "--encrypt", "user", "owner", "256", "--", "out/letter.pdf", "locked.pdf")
		equal(t, "an encrypted PDF file", gaps(examine(t, read(t, dir+"/locked.pdf"))), "encrypted")
	}
}
