package ioc

import (
	"bytes"
	"strings"
	"sync"

	"golang.org/x/net/publicsuffix"
)

// How much a last label says, since most are also file extensions or field names.
const (
	weak   = iota // counts only with "www.", a port, or a line of its own
	fair          // counts if the name before it is no programmer's word
	strong        // rarely ends anything but a domain
	never         // far more often a file's extension
)

var endings = sync.OnceValue(func() map[string]int {
	strength := map[string]int{}
	for level, labels := range map[int]string{
		strong: "com net org gov edu mil biz onion xyz",
		fair: "ru cn su ua by kz ir kp kr jp tw hk vn th uk de fr nl be ch at se fi dk cz sk hu ro bg gr tr es pt it br mx ar cl ca us au nz za eu " +
			"io co me tv tk ga cf gq pw ws gg ly info top site online club shop store live cloud tech space website pro vip buzz dev app " +
			"icu cyou sbs cfd fun click example test invalid",
		never: "so py rs sh md zip mov java am ac mk pm ps cab",
	} {
		for label := range strings.FieldsSeq(labels) {
			strength[label] = level
		}
	}
	return strength
})

// codeWords stand before a dot in source code far more often than in a domain.
var codeWords = sync.OnceValue(func() map[string]bool {
	words := map[string]bool{}
	for word := range strings.FieldsSeq(`com org java javax android androidx kotlin sun jdk system self this window document console
		logger logging runtime reflect syscall type internal std core sys os go user data text rodata rela rel note debug gnu
		config options option result process module exports object string error file path node item value args ctx context
		command package index main test foo bar rect style parent screen bounds margin padding stack frame unicode the`) {
		words[word] = true
	}
	return words
})

// packageRoots start dotted names in code that may end like any domain, as java.net does.
const packageRoots = " com org java javax android androidx kotlin sun jdk system self this "

// moduleHosts start the import paths that name Go's packages and Rust's sources.
const moduleHosts = " github.com gitlab.com bitbucket.org golang.org google.golang.org gopkg.in go.uber.org k8s.io sigs.k8s.io modernc.org " +
	"go.opentelemetry.io go.opencensus.io go.etcd.io cloud.google.com go4.org gotest.tools filippo.io rsc.io honnef.co go.dev index.crates.io "

func (f *finder) isDomain(start, end int) bool {
	text := f.text[start:end]
	dot := bytes.LastIndexByte(text, '.')
	if dot < 0 || len(text)-dot < len(".ru") {
		return false
	}
	strength := endings()[string(text[dot+1:])]
	www := len(text) > 4 && bytes.EqualFold(text[:4], []byte("www."))
	sure := www || f.hasPort(end) && strength != never && f.at(start-1) != '/'
	alone := f.prose && f.at(start-1) < ' ' && f.at(end) < ' '
	if !sure && !alone && strength != strong && strength != fair {
		return false
	}
	name := strings.ToLower(string(text))
	strength = endings()[name[dot+1:]]
	// Symbols mix their case; people who list domains may, but only on lines of their own.
	mixed := name != string(text) && !www && (!alone || strength != strong)
	if mixed || strings.Contains(name, "_") || !registered(name) || f.inCode(start, end, name) {
		return false
	}
	labels := strings.Split(name, ".")
	owner := labels[len(labels)-2]
	switch {
	case www || strength == strong && sure:
		return owner != "www"
	case codeWords()[labels[0]] && (strength != strong || len(labels) == 2 || strings.Contains(packageRoots, " "+labels[0]+" ")):
		return false
	case strings.HasSuffix(name, ".xyz") && len(name) <= len("tmp0.xyz") && !alone: // a vector's fields, in a shader
		return false
	case strength == strong:
		return len(owner) >= 3 || len(labels) > 2 || alone || name == "qq.com"
	case strength == fair && (sure || alone || f.at(end) == '/'):
		return len(name) > len("ab.cd") || name == "t.me"
	case strength == fair:
		return distinctive(labels, start == 0 && end == len(f.text))
	}
	return strength == weak && len(labels) > 2 && distinctive(labels, false) && len(owner) > 3
}

// distinctive tells "cdn.update-check.top" from "rect.top" and from chance in machine code.
// whole is whether the name is a string by itself.
func distinctive(labels []string, whole bool) bool {
	owner, last := labels[len(labels)-2], labels[len(labels)-1]
	if len(labels) > 2 && strings.Contains(" co com org net gov ac edu ", " "+owner+" ") {
		return true
	}
	if len(owner) < 4 || codeWords()[owner] || !strings.ContainsAny(owner, "aeiouy") {
		return false
	}
	if whole && strings.Contains(" top site store live space cloud online click fun example invalid io co ", " "+last+" ") || whole && len(labels) > 2 && last == "info" {
		return true
	}
	// These are everyday field names, so the rest has to be something that code is not.
	if strings.Contains(" info top site store live space cloud app dev test example invalid click fun pro online at it be me us ca co io ws icu ", " "+last+" ") {
		hosts := " api cdn mail smtp ns1 ns2 pool update updates login portal c2 cnc panel gate dl download "
		return strings.Contains(owner, "-") && !strings.Contains("info test icu", last) || len(labels) > 2 && strings.Contains(hosts, " "+labels[0]+" ")
	}
	return true
}

// inCode reports whether the text around a name makes it a symbol, a path or a format.
func (f *finder) inCode(start, end int, name string) bool {
	before, after := f.at(start-1), f.at(end)
	inPath := (before == '/' || before == '\\') && f.at(start-2) != before && !strings.HasSuffix(f.before(start), "tcp/")
	// A Go type's path has its length before it, which can be any character.
	isModule := after == '/' && (strings.Contains(moduleHosts, " "+name+" ") || strings.Contains(moduleHosts, " "+name[1:]+" "))
	return inPath || isModule || before == '%' || before == '$' || after == '(' || after == '[' ||
		before == '.' && f.at(start-2) != '*' && class[f.at(start-2)]&pathly != 0
}

// mailDomain reports whether name, after an @, is a domain and no versioned symbol or file.
func mailDomain(name string) bool {
	lower := strings.ToLower(name)
	last := lower[strings.LastIndexByte(lower, '.')+1:]
	if !registered(lower) || strings.Contains(lower, "_") {
		return false
	}
	switch endings()[last] {
	case strong:
		return true
	case fair:
		return lower == name && len(name) > len("ab.cd")
	}
	return endings()[last] == weak && len(last) == 2 && lower == name && len(name) > len("abcd.ef")
}

// registered reports whether name, in lower case, lies under a public suffix, or under
// one of those that are set aside for Tor and for examples.
func registered(name string) bool {
	dot := strings.LastIndexByte(name, '.')
	if dot < 0 || !wellFormed(name) || class[name[dot+1]]&digit != 0 {
		return false
	}
	if last := name[dot+1:]; endings()[last] == strong || last == "example" || last == "test" || last == "invalid" {
		return true
	}
	suffix, icann := publicsuffix.PublicSuffix(name)
	return icann && suffix != name || !icann && strings.Contains(suffix, ".")
}

func wellFormed(name string) bool {
	const longestLabel, longestName = 63, 253
	for label := range strings.SplitSeq(name, ".") {
		if label == "" || len(label) > longestLabel || label[0] == '-' || label[len(label)-1] == '-' {
			return false
		}
	}
	return len(name) <= longestName
}
