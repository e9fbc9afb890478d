package analyse

import (
	"bytes"
	"slices"
	"strings"

	"glovebox/engines/triage/internal/ioc"
	"glovebox/engines/triage/internal/sample"
	"glovebox/engines/triage/internal/scan"
	"glovebox/engines/triage/report"
)

// vocabularies are the hosts in the names of XML namespaces. Nothing is fetched from them.
var vocabularies = []string{"schemas.openxmlformats.org", "schemas.microsoft.com", "www.w3.org", "purl.org", "ns.adobe.com", "openoffice.org",
	"docs.oasis-open.org", "schemas.xmlsoap.org", "purl.oclc.org", "www.aiim.org", "www.xfa.org", "iptc.org"}

// dropVocabularies leaves out the namespaces that fill every document.
func dropVocabularies(facts *sample.Facts) {
	facts.IOCs = slices.DeleteFunc(facts.IOCs, func(i report.Indicator) bool {
		host, _, _ := strings.Cut(strings.TrimPrefix(i.Value, "http://"), "/")
		return slices.Contains(vocabularies, host)
	})
}

// dropCoordinates leaves out the numbers in a drawing, which run together like an IP address.
func dropCoordinates(d sample.Data, facts *sample.Facts) {
	const longestPath = 16 << 10
	facts.IOCs = slices.DeleteFunc(facts.IOCs, func(i report.Indicator) bool {
		if i.Type != report.IPv4 {
			return false
		}
		before := d.At(max(i.Offset-longestPath, 0), min(i.Offset, longestPath))
		return bytes.HasSuffix(before[:max(bytes.LastIndexAny(before, `"':<`), 0)], []byte(" d="))
	})
}

// addParsed lists the addresses that a document's reader decoded, and the pass did not see.
func addParsed(facts *sample.Facts) {
	texts := parsedTexts(&facts.File)
	if len(texts) == 0 {
		return
	}
	listed, added := map[string]bool{}, 0
	for _, i := range facts.IOCs {
		listed[i.Value] = true
	}
	for _, text := range texts {
		ioc.Find([]byte(text), true, func(m ioc.Match) {
			if value := text[m.Start:m.End]; !listed[value] && added < 4*scan.MaxIndicators { // which is more than the links can have
				listed[value], added = true, added+1
				facts.IOCs = append(facts.IOCs, report.Indicator{Type: m.Type, Value: value, Encoding: report.Parsed, Count: 1})
			}
		})
	}
}

// parsedTexts leaves out a mail's recipients, who are its victims.
func parsedTexts(f *report.File) (texts []string) {
	if m := f.Mail; m != nil {
		for _, box := range slices.Concat(m.From, m.ReplyTo) {
			texts = append(texts, box.Address)
		}
		for _, hop := range m.Received {
			texts = append(texts, hop.Address)
		}
		texts = append(texts, m.ReturnPath)
		if strings.Contains(m.Subject, "://") {
			texts = append(texts, m.Subject)
		}
	}
	for _, a := range f.Actions {
		if a.Kind == report.ActionDDE {
			texts = append(texts, a.Detail)
		}
	}
	for _, l := range f.Links {
		texts = append(texts, l.Target)
	}
	return texts
}
