package mail

import (
	"cmp"
	"net/netip"
	"slices"
	"strings"

	"glovebox/engines/triage/internal/ioc"
	"glovebox/engines/triage/internal/link"
	"glovebox/engines/triage/internal/sample"
	"glovebox/engines/triage/report"
)

const (
	maxListed = 200 // mailboxes, hops or verdicts
	maxWord   = 320 // an address, a host or a date
)

// envelope says who sent a mail, and how it came.
func envelope(h header) *report.Mail {
	m := &report.Mail{
		Subject: decodeWords(h.get("subject")), Date: sample.Clip(h.get("date"), maxWord), MessageID: sample.Clip(h.get("message-id"), maxWord),
		From: mailboxes(h.all("from")), ReplyTo: mailboxes(h.all("reply-to")), To: mailboxes(slices.Concat(h.all("to"), h.all("cc"))),
	}
	if path := mailboxes(h.all("return-path")); path != nil {
		m.ReturnPath = path[0].Address
	}
	for _, f := range h {
		switch {
		case f.name == "received" && len(m.Received) < maxListed:
			m.Received = append(m.Received, hop(f.value))
		case len(m.Authentication) >= maxListed:
		case f.name == "authentication-results":
			m.Authentication = append(m.Authentication, verdicts(f.value)...)
		case f.name == "received-spf":
			m.Authentication = append(m.Authentication, verdicts("spf="+f.value)...)
		}
	}
	m.Disagreements = disagreements(m)
	return m
}

// mailboxes takes what net/mail would refuse, since a malformed address is still evidence.
func mailboxes(lists []string) (all []report.Mailbox) {
	for _, list := range lists {
		items, name := splitOutsideQuotes(list, ','), ""
		for i, item := range items[:min(len(items), maxListed-len(all))] {
			if !strings.Contains(item, "@") && i < len(items)-1 { // the comma of "Doe, Jane <…>"
				name += item + ","
				continue
			}
			if box := mailbox(name + item); box != (report.Mailbox{}) {
				all = append(all, box)
			}
			name = ""
		}
	}
	return all
}

func mailbox(s string) report.Mailbox {
	var name, address string
	if open := strings.LastIndexByte(s, '<'); open >= 0 && strings.Count(s[:open], `"`)%2 == 0 {
		name = s[:open]
		address, _, _ = strings.Cut(s[open+1:], ">")
	} else if address, name, _ = strings.Cut(strings.TrimSuffix(s, ")"), "("); !strings.Contains(address, "@") {
		name, address = s, ""
	}
	return report.Mailbox{Name: sample.Clip(decodeWords(unquoteString(strings.TrimSpace(name))), maxWord), Address: sample.Clip(strings.TrimSpace(address), maxWord)}
}

func site(address string) string { return link.Site(address[strings.LastIndexByte(address, '@')+1:]) }

func disagreements(m *report.Mail) (found []string) {
	if len(m.From) == 0 {
		return nil
	}
	from := m.From[0]
	check := func(what string, boxes ...report.Mailbox) {
		if slices.ContainsFunc(boxes, func(b report.Mailbox) bool { return b.Address != "" && site(b.Address) != site(from.Address) }) {
			found = append(found, what)
		}
	}
	var named []report.Mailbox
	ioc.Find([]byte(from.Name), true, func(match ioc.Match) {
		if match.Type == report.Email {
			named = append(named, report.Mailbox{Address: from.Name[match.Start:match.End]})
		}
	})
	check(report.FromNameDiffers, named...)
	check(report.SecondFromDiffers, m.From...)
	check(report.ReplyToDiffers, m.ReplyTo...)
	check(report.ReturnPathDiffers, report.Mailbox{Address: m.ReturnPath})
	return found
}

func hop(received string) (h report.Hop) {
	if semicolon := strings.LastIndexByte(received, ';'); semicolon >= 0 {
		received, h.Time = received[:semicolon], sample.Clip(strings.Join(strings.Fields(received[semicolon+1:]), " "), maxWord)
	}
	words := strings.Fields(withoutComments(received))
	for i := 1; i < len(words); i++ {
		switch word := sample.Clip(words[i], maxWord); strings.ToLower(words[i-1]) {
		case "from":
			h.From = cmp.Or(h.From, word)
		case "by":
			h.By = cmp.Or(h.By, word)
		}
	}
	// The last address is the one that the receiver saw. One before it, or after "helo=", is the sender's claim.
	sender, _, _ := strings.Cut(" "+strings.ToLower(strings.Join(strings.Fields(received), " ")), " by ")
	sender, _, _ = strings.Cut(sender, "helo=")
	for word := range strings.FieldsFuncSeq(sender, func(r rune) bool { return strings.ContainsRune(" ()[]", r) }) {
		if address, err := netip.ParseAddr(strings.TrimPrefix(word, "ipv6:")); err == nil {
			h.Address = address.WithZone("").String()
		}
	}
	return h
}

// verdicts reads an Authentication-Results field (RFC 8601). Microsoft's names no server.
func verdicts(results string) (all []report.Verdict) {
	var server string
	for i, clause := range splitOutsideQuotes(withoutComments(strings.ToLower(results)), ';') {
		words := strings.Fields(clause)
		if len(words) == 0 || len(all) == maxListed {
			continue
		}
		method, result, isResult := strings.Cut(sample.Clip(words[0], maxWord), "=")
		if i == 0 && !isResult {
			server = method
		}
		if !isResult || method != "spf" && method != "dkim" && method != "dmarc" {
			continue
		}
		v := report.Verdict{Method: method, Result: result, By: server}
		for _, word := range words[1:] {
			if key, value, _ := strings.Cut(word, "="); slices.Contains([]string{"smtp.mailfrom", "header.d", "header.i", "header.from"}, key) {
				v.Domain = cmp.Or(v.Domain, sample.Clip(strings.Trim(value[strings.LastIndexByte(value, '@')+1:], `"`), maxWord))
			}
		}
		all = append(all, v)
	}
	return all
}

func withoutComments(s string) string {
	depth := 0
	return strings.Map(func(r rune) rune {
		switch {
		case r == '(':
			depth++
		case r == ')' && depth > 0:
			depth--
		case depth == 0:
			return r
		}
		return ' '
	}, s)
}
