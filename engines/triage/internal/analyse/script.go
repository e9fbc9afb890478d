package analyse

import (
	"bytes"
	"path"
	"slices"
	"strings"

	"glovebox/engines/triage/internal/sample"
	"glovebox/engines/triage/report"
)

// language is a kind of script. Its signs are in lower case, and separated by bars.
type language struct{ name, extensions, interpreters, signs string }

var languages = []language{
	{"php", ".php .phtml", "php", "<?php|$_post[|$_get[|$_request["},
	{"powershell", ".ps1 .psm1", "pwsh powershell", "invoke-|new-object |write-host|write-output|$env:|[system.|-erroraction|start-process|" +
		"iex |iex(|set-itemproperty|get-childitem|.downloadstring(|.downloadfile(|param(|[convert]::|-executionpolicy|-uri |-outfile "},
	{"batch", ".bat .cmd", "", "@echo off|%~dp0|setlocal|goto :|%errorlevel%|%temp%|%appdata%|\nrem |set /a|start /b"},
	{"vbscript", ".vbs .vbe .wsf", "", "createobject(|\ndim |end sub|end function|on error resume next|wscript.echo|wscript.shell\")\r\n"},
	{"vba", ".vba .bas", "", "attribute vb_name|\nattribute vb_"},
	{"javascript", ".js .jse .mjs .hta", "node nodejs", "activexobject(|function(|function (|\nvar |console.log(|require(|eval(|=> {|\"use strict\""},
	{"python", ".py .pyw", "python", "\nimport |\ndef |__name__|\nfrom |os.system(|print(|subprocess."},
	{"shell", ".sh .bash .zsh .command", "sh bash dash zsh ksh ash busybox", "\nfi\n|; then|\ndone\n|/dev/null|chmod +x|\nexport |esac|/dev/tcp/"},
	{"perl", ".pl .pm", "perl", "use strict;|\nmy $|use warnings;"},
	{"ruby", ".rb", "ruby", ""},
	{"applescript", ".applescript", "osascript", "tell application|end tell|do shell script"},
}

// describeText recognises text, pages and scripts, in UTF-8, a code page or UTF-16.
func describeText(d sample.Data, facts *sample.Facts) {
	const enough = 16 << 10
	text, charset := narrow(d.At(0, enough))
	// An installer script may carry a binary payload, and a batch file some junk.
	shebang := bytes.HasPrefix(text, []byte("#!"))
	if !shebang && !isText(text) {
		return
	}
	facts.Format, facts.Identity.Charset = "text", charset
	lower := strings.ToLower(string(text))
	if page := markupFormat(lower, facts.Path); page != "" && !shebang {
		facts.Format = page
	} else if name := languageOf("\n"+lower, strings.ToLower(path.Ext(facts.Path))); name != "" || shebang {
		facts.Format, facts.Identity.Language = "script", name
	}
}

// narrow returns b with one byte a character, near enough to judge it by.
func narrow(b []byte) (text []byte, charset string) {
	var zeros [2]int
	for i, c := range b {
		if c == 0 {
			zeros[i%2]++
		}
	}
	low := 0
	switch mostly := len(b) * 2 / 5; {
	case bytes.HasPrefix(b, []byte("\xff\xfe")) && zeros[1] > 0, zeros[1] > mostly && zeros[0] == 0:
		b, charset = bytes.TrimPrefix(b, []byte("\xff\xfe")), report.UTF16LE
	case bytes.HasPrefix(b, []byte("\xfe\xff")) && zeros[0] > 0, zeros[0] > mostly && zeros[1] == 0:
		b, charset, low = bytes.TrimPrefix(b, []byte("\xfe\xff")), report.UTF16BE, 1
	default:
		return bytes.TrimPrefix(b, []byte("\ufeff")), "utf-8"
	}
	for ; len(b) >= 2; b = b[2:] {
		if b[1-low] == 0 {
			text = append(text, b[low])
		} else {
			text = append(text, '?')
		}
	}
	return text, charset
}

func isText(b []byte) bool {
	controls := 0
	for _, c := range b {
		if c < '\t' || c > '\r' && c < ' ' && c != 0x1b {
			controls++
		}
	}
	return len(b) > 0 && controls <= len(b)/100
}

// languageOf goes by the interpreter, then the extension, then two or more signs.
func languageOf(text, extension string) string {
	if line, ok := strings.CutPrefix(text, "\n#!"); ok {
		line, _, _ = strings.Cut(line, "\n")
		for word := range strings.FieldsSeq(line) {
			program := strings.TrimRight(path.Base(word), "0123456789.")
			if i := slices.IndexFunc(languages, func(l language) bool { return slices.Contains(strings.Fields(l.interpreters), program) }); i >= 0 {
				return languages[i].name
			}
		}
	}
	best, most := "", 1
	for _, l := range languages {
		if slices.Contains(strings.Fields(l.extensions), extension) {
			return l.name
		}
	}
	for _, l := range languages {
		n := 0
		for sign := range strings.SplitSeq(l.signs, "|") {
			if decisive := sign == "<?php" || sign == "@echo off" || sign == "attribute vb_name"; decisive && strings.HasPrefix(text[1:], sign) {
				return l.name
			}
			if sign != "" && strings.Contains(text, sign) {
				n++
			}
		}
		if n > most {
			best, most = l.name, n
		}
	}
	return best
}
