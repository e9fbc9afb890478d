// Package markup reads HTML and SVG for where they lead. Nothing is rendered or run.
package markup

import (
	"bytes"
	"cmp"
	"regexp"
	"strings"
	"sync"

	"golang.org/x/net/html"

	"glovebox/engines/triage/internal/link"
	"glovebox/engines/triage/internal/sample"
	"glovebox/engines/triage/report"
)

// longestBase bounds what is put before every relative address.
const longestBase = 512

// page is a document as far as it has been read.
type page struct {
	facts *sample.Facts
	text  bytes.Buffer
	base  string

	href     string // of the open anchor
	hrefText int    // where its text starts
	form     string // the target of the open form
	hidden   string // the open element whose text is not shown
}

// Read records the links, forms and redirects in a UTF-8 document, and returns its visible text.
func Read(document []byte, facts *sample.Facts) []byte {
	p := &page{facts: facts}
	z := html.NewTokenizer(bytes.NewReader(document))
	z.AllowCDATA(true)
	for {
		switch kind := z.Next(); kind {
		case html.ErrorToken:
			p.closeAnchor()
			return p.text.Bytes()
		case html.TextToken:
			p.characters(z.Text())
		case html.StartTagToken, html.SelfClosingTagToken:
			t := tag{z.Token()}
			if t.Data == "noscript" || kind == html.SelfClosingTagToken {
				z.NextIsNotRawText() // mail clients show what is in the first; in SVG the second is complete
			} else if t.Data == "script" || t.Data == "style" || t.Data == "title" {
				p.hidden = t.Data
			}
			p.open(t)
		case html.EndTagToken:
			if name, _ := z.TagName(); string(name) == "a" {
				p.closeAnchor()
			} else if string(name) == p.hidden {
				p.hidden = ""
			}
		}
	}
}

type tag struct{ html.Token }

func (t tag) get(name string) string {
	for _, a := range t.Attr {
		if a.Key == name {
			return a.Val
		}
	}
	return ""
}

func (p *page) open(t tag) {
	href := cmp.Or(t.get("href"), t.get("xlink:href"))
	switch t.Data {
	case "a", "area":
		p.closeAnchor()
		p.href, p.hrefText = href, p.text.Len()
		if name := t.get("download"); name != "" && strings.HasPrefix(href, "data:") {
			p.facts.Action(report.ActionDownload, name, false)
		}
	case "base":
		p.base = cmp.Or(p.base, sample.Clip(href, longestBase))
	case "form":
		p.form = sample.Clip(t.get("action"), sample.MaxName)
		p.link(report.LinkForm, p.form, "")
	case "input", "button":
		p.link(report.LinkForm, t.get("formaction"), "")
		if strings.EqualFold(t.get("type"), "password") {
			p.facts.Action(report.ActionPasswordForm, p.form, false)
		}
	case "meta":
		if strings.EqualFold(t.get("http-equiv"), "refresh") {
			p.link(report.LinkRedirect, refreshTarget(t.get("content")), "")
		}
	case "iframe", "frame", "embed", "object":
		p.link(report.LinkFrame, cmp.Or(t.get("src"), t.get("data")), "")
	case "script":
		p.link(report.LinkScript, cmp.Or(t.get("src"), href), "")
		p.facts.Trait("script", 0)
	case "img", "image":
		p.link(report.LinkImage, cmp.Or(t.get("src"), href), "")
	case "br", "p", "div", "tr", "li", "h1", "h2", "h3":
		p.text.WriteByte('\n')
	case "td":
		p.text.WriteByte(' ')
	}
	for _, a := range t.Attr {
		if strings.HasPrefix(a.Key, "on") {
			p.facts.Trait("script", 0)
			p.script([]byte(a.Val))
		}
	}
}

func refreshTarget(content string) string {
	target := strings.TrimLeft(content, "0123456789.;, \t\r\n")
	if name, value, ok := strings.Cut(target, "="); ok && strings.EqualFold(strings.TrimSpace(name), "url") {
		target = value
	}
	return strings.Trim(target, `'" `)
}

func (p *page) characters(text []byte) {
	switch p.hidden {
	case "":
		p.text.Write(text)
	case "script":
		p.script(text)
	}
}

func (p *page) closeAnchor() {
	if p.href != "" {
		p.link(report.LinkPlain, p.href, string(p.text.Bytes()[p.hrefText:]))
	}
	p.href = ""
}

// link leaves out relative addresses, which lead nowhere in a file that has no base.
func (p *page) link(kind, target, text string) {
	target = strings.TrimSpace(target)
	if absolute := strings.Contains(target, ":") || strings.HasPrefix(target, "//") || strings.HasPrefix(target, `\\`); !absolute {
		if p.base == "" || target == "" || target[0] == '#' {
			return
		}
		target = strings.TrimSuffix(p.base, "/") + "/" + strings.TrimPrefix(target, "/")
	}
	link.Add(p.facts, kind, target, text)
}

var (
	redirect = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile("^location(?:\\.href)?\\s*(?:=|\\.(?:replace|assign)\\s*\\()\\s*((?:window\\.)?atob\\s*\\(\\s*)?['\"`]([^'\"`]+)")
	})
	download = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile("^download(?:['\"]\\s*,|\\s*=)\\s*['\"`]([^'\"`]+)")
	})
)

// script finds the redirects and downloads that are written out in code.
func (p *page) script(code []byte) {
	matchesAt(code, "location", redirect(), func(m [][]byte) {
		if m[1] != nil {
			m[2] = sample.Base64(m[2])
		}
		p.link(report.LinkRedirect, string(m[2]), "")
	})
	if bytes.Contains(code, []byte("createObjectURL")) || bytes.Contains(code, []byte("msSaveOrOpenBlob")) || bytes.Contains(code, []byte(";base64,")) {
		matchesAt(code, "download", download(), func(m [][]byte) {
			p.facts.Action(report.ActionDownload, string(m[1]), bytes.Contains(code, []byte(".click(")))
		})
	}
}

// matchesAt tries an anchored pattern only where word stands, which is far quicker than searching with it.
func matchesAt(code []byte, word string, pattern *regexp.Regexp, found func([][]byte)) {
	const mostMatches = 200
	for n := 0; n < mostMatches; code = code[len(word):] {
		at := bytes.Index(code, []byte(word))
		if at < 0 {
			return
		}
		code = code[at:]
		if m := pattern.FindSubmatch(code[:min(len(code), sample.MaxName)]); m != nil {
			found(m)
			n++
		}
	}
}
