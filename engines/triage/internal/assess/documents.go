package assess

import (
	"slices"
	"strings"

	"glovebox/engines/triage/report"
)

func (s *scale) mail() {
	if s.Mail == nil {
		return
	}
	for _, what := range s.Mail.Disagreements {
		switch what {
		case report.FromNameDiffers:
			s.add(medium, "the sender's name shows an address in another domain than the real one")
		case report.SecondFromDiffers:
			s.add(medium, "it has From addresses in more than one domain")
		case report.ReplyToDiffers:
			s.add(low, "replies go to another domain than the sender's")
		case report.ReturnPathDiffers:
			s.add(low, "its Return-Path is in another domain than the sender's")
		}
	}
	// Only the topmost verdict counts, since a sender can add more below it. A mail can have
	// several DKIM signatures, and forwarding breaks SPF, so those weigh little.
	for _, method := range []string{"dmarc", "spf", "dkim"} {
		i := slices.IndexFunc(s.Mail.Authentication, func(v report.Verdict) bool { return v.Method == method })
		if i >= 0 && strings.HasSuffix(s.Mail.Authentication[i].Result, "fail") {
			s.add(either(method == "dmarc", medium, low), "its headers report that %s failed", strings.ToUpper(method))
		}
	}
}

func (s *scale) links() {
	has := func(kind string) bool {
		return slices.ContainsFunc(s.Links, func(l report.Link) bool { return l.Kind == kind })
	}
	if slices.ContainsFunc(s.Links, func(l report.Link) bool { return l.Misleading }) {
		s.add(medium, "a link shows one site and leads to another")
	}
	if i := slices.IndexFunc(s.Links, func(l report.Link) bool { return l.Kind == report.LinkTemplate }); i >= 0 {
		// Firms keep their templates on file shares.
		s.add(either(strings.HasPrefix(strings.ToLower(s.Links[i].Target), "http"), high, medium), "loads its template from another computer")
	}
	if has(report.LinkObject) {
		s.add(medium, "loads an object or a document from another computer")
	}
	if slices.ContainsFunc(s.Links, reachesWindows) {
		s.add(medium, "a link is handed to a part of Windows that attacks are known to misuse")
	}
	if has(report.LinkData) {
		s.add(low, "refers to data in another file")
	}
	if has(report.LinkRedirect) {
		s.add(either(s.Format == "svg", medium, low), "sends its reader on to another address")
	}
	if s.Format == "svg" && s.hasTrait("script") {
		s.add(medium, "is an image that holds a script")
	}
}

func reachesWindows(l report.Link) bool {
	scheme, _, _ := strings.Cut(strings.ToLower(l.Target), ":")
	return slices.Contains([]string{"mhtml", "ms-msdt", "search-ms", "search", "ms-officecmd", "ms-appinstaller", "script"}, scheme) ||
		l.Kind == report.LinkObject && slices.Contains([]string{".html!", ".htm!", ".html", ".hta", ".rtf"}, extension(l.Target))
}

func (s *scale) actions() {
	for _, rule := range []struct {
		kind           string
		asked, unasked int // the weight
		text           string
	}{
		{report.ActionLaunch, high, high, "starts a program or opens a file"},
		{report.ActionDDE, medium, high, "starts a program through DDE"},
		{report.ActionMacroSheet, medium, medium, "has Excel 4.0 macros"},
		{report.ActionJavaScript, low, medium, "runs JavaScript"},
		{report.ActionBasic, low, medium, "runs a macro"},
		{report.ActionOpen, medium, medium, "goes to an address or another file"},
		{report.ActionEquation, medium, medium, "holds an object of the old Equation Editor, whose flaws are often exploited"},
		{report.ActionObjectUpdate, medium, medium, "loads an embedded object"},
		{report.ActionPasswordForm, medium, medium, "asks for a password in a form"},
		{report.ActionDownload, medium, medium, "saves a file that it makes itself"},
	} {
		switch {
		case slices.ContainsFunc(s.Actions, func(a report.Action) bool { return a.Kind == rule.kind && a.Automatic }):
			s.add(rule.unasked, "%s when it is opened", rule.text)
		case slices.ContainsFunc(s.Actions, func(a report.Action) bool { return a.Kind == rule.kind }):
			s.add(rule.asked, "%s", rule.text)
		}
	}
}

// macros counts what a macro can do together with its running unasked, though the first is a child's reason.
func (s *scale) macros(children []*report.Child) {
	i := slices.IndexFunc(s.Macros, func(m report.Macro) bool { return len(m.AutoRun) > 0 })
	switch {
	case i >= 0 && slices.ContainsFunc(children, func(c *report.Child) bool { return c.Assessment.Score >= medium }):
		s.add(high, "has a macro that runs unasked (%.40s), and code or a file that is notable by itself", s.Macros[i].AutoRun[0])
	case i >= 0:
		s.add(medium, "has a macro that runs unasked (%.40s)", s.Macros[i].AutoRun[0])
	case len(s.Macros) > 0:
		s.add(low, "has macros")
	}
}

// interpreters run or fetch whatever their arguments say.
var interpreters = []string{"cmd", "%comspec%", "powershell", "pwsh", "mshta", "wscript", "cscript", "rundll32", "regsvr32", "msiexec",
	"certutil", "bitsadmin", "curl", "wmic", "forfiles", "conhost", "schtasks", "pcalua", "ssh", "ftp", "msbuild", "hh"}

func (s *scale) shortcut() {
	l := s.Shortcut
	if l == nil {
		return
	}
	program, icon := strings.TrimSuffix(baseName(l.Target), ".exe"), baseName(l.Icon)
	if slices.Contains(interpreters, program) && l.Arguments != "" {
		s.add(medium, "is a shortcut that gives a command to %s", program)
		if strings.Contains(l.Arguments, "://") {
			s.add(medium, "its command names an address")
		}
		if icon != "" && !strings.HasPrefix(icon, program) || l.Minimized {
			s.add(medium, "it hides that behind another icon or a minimized window")
		}
	}
	if s.hasTrait("padded-arguments") {
		s.add(medium, "its arguments are padded with blanks, which hides them from the Properties dialog")
	}
	if strings.HasPrefix(l.Icon, `\\`) || strings.Contains(l.Icon, "://") {
		s.add(medium, "its icon is on another computer, which Windows contacts on showing the folder")
	}
}

// cargo weighs the kinds of file that have no honest reason to be inside this one.
func (s *scale) cargo(children []*report.Child) {
	isPage := s.Format == "html" || s.Format == "svg"
	if !isPage && !slices.Contains([]string{"mail", "msg", "pdf", "ole", "rtf"}, s.Format) {
		return
	}
	for _, c := range children {
		// A PDF file's own code is weighed as its action.
		own := s.Format == "pdf" && len(s.Actions) > 0 && (strings.HasPrefix(c.Path, "script-") || strings.HasPrefix(c.Path, "launch-"))
		switch {
		case isPage && slices.Contains([]string{"pe", "lnk", "iso", "vhd", "zip", "7z", "rar", "onenote"}, c.Format):
			s.add(medium, "smuggles %.80q (%s) in base64", c.Path, c.Format)
		case !isPage && !own && (c.Format == "pe" || c.Format == "iso" || c.Format == "vhd" || runsWhenOpened(extension(c.Path))):
			s.add(medium, "carries %.80q, a kind of file that runs or mounts when it is opened", c.Path)
		default:
			continue
		}
		return
	}
}

func (s *scale) hasTrait(name string) bool {
	return slices.ContainsFunc(s.Traits, func(t report.Trait) bool { return t.Name == name })
}

func either(condition bool, yes, no int) int {
	if condition {
		return yes
	}
	return no
}
