// Package assess weighs what was found in a file. It reads reports, never samples.
package assess

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"glovebox/engines/triage/report"
)

// DefaultThreshold is the entropy above which bytes count as compressed or encrypted. A
// higher threshold changes the ranges that are listed, but not an assessment.
const DefaultThreshold = 7.2

// The weights of reasons. One high reason or two medium ones make a file suspicious. Low
// ones make it notable, and however many there are, never more.
const (
	low        = 1
	medium     = 3
	high       = 6
	mostOfLows = 2
)

type reason struct {
	weight int
	text   string
}

type scale struct {
	*report.File
	reasons []reason
}

// Tree sets the assessment of t and of each child. A child's raises its parent's.
func Tree(t *report.Tree) {
	inner := map[int][]*report.Child{} // by depth: the children of the next file met above it
	for i := range slices.Backward(t.Children) {
		c := &t.Children[i]
		file(&c.File, inner[c.Depth+1])
		inner[c.Depth+1], inner[c.Depth] = nil, append(inner[c.Depth], c)
	}
	file(&t.File, inner[1])
}

func file(f *report.File, children []*report.Child) {
	s := &scale{File: f}
	slices.Reverse(children)
	s.name()
	s.mail()
	s.links()
	s.actions()
	s.macros(children)
	s.shortcut()
	s.cargo(children)
	s.structure()
	s.entropy()
	s.signatures()
	s.behaviour()
	s.indicators()
	if len(f.NotSeen) > 0 {
		s.add(low, "part of it was not seen: %s", strings.Split(f.NotSeen[0].Message, "; ")[0])
	}
	score := max(s.score(), s.contents(children))
	slices.SortStableFunc(s.reasons, func(a, b reason) int { return b.weight - a.weight })

	f.Assessment = report.Assessment{Level: report.NothingFound, Score: score}
	if score >= high {
		f.Assessment.Level = report.Suspicious
	} else if score > 0 {
		f.Assessment.Level = report.Notable
	}
	for _, r := range s.reasons {
		f.Assessment.Reasons = append(f.Assessment.Reasons, r.text)
	}
}

func (s *scale) add(weight int, format string, args ...any) {
	s.reasons = append(s.reasons, reason{weight, fmt.Sprintf(format, args...)})
}

func (s *scale) score() int {
	var lows, rest int
	for _, r := range s.reasons {
		if r.weight == low {
			lows++
		} else {
			rest += r.weight
		}
	}
	return rest + min(lows, mostOfLows)
}

func (s *scale) structure() {
	if packer := s.Identity.Packer; packer != "" {
		s.add(high, "packed with %s, which hides what it can do", packer)
	}
	for i, section := range slices.Concat(s.Sections, s.Segments) {
		kind := "section"
		if i >= len(s.Sections) {
			kind = "segment"
		}
		if section.WX {
			s.add(high, "%s %.40q at %#x is writable and executable", kind, section.Name, section.Offset)
			break
		}
	}
	for _, t := range s.Traits {
		switch t.Name {
		case "entry-outside-code":
			s.add(medium, "the entry point (field at %#x) lies outside the executable sections", t.Offset)
		case "false-header":
			s.add(medium, "the header misstates the class or byte order (at %#x), which stops analysis tools but not Linux", t.Offset)
		case "no-section-table":
			s.add(low, "the section table has been removed (field at %#x)", t.Offset)
		case "executable-stack":
			s.add(low, "the stack is executable (program headers at %#x)", t.Offset)
		case "wrong-checksum":
			s.add(low, "the checksum at %#x does not match the content", t.Offset)
		}
	}
}

func (s *scale) entropy() {
	const leastCode, leastData = 1 << 10, 4 << 10
	threshold := min(s.Entropy.Threshold, DefaultThreshold)
	regions := s.Sections
	if len(regions) == 0 {
		regions = s.Segments
	}
	var code, data bool
	for _, r := range regions {
		switch executable := strings.HasSuffix(r.Perms, "x"); {
		case r.Entropy <= threshold || r.Perms == "---" || strings.Contains(r.Name+r.LongName, "debug_"):
		case executable && !code && r.Size >= leastCode:
			code = true
			s.add(medium, "the code in %.40q at %#x has entropy %.2f, as if compressed or encrypted", r.Name, r.Offset, r.Entropy)
		case !executable && !data && r.Size >= leastData && r.Size*4 >= s.Size:
			data = true
			s.add(low, "%.40q at %#x has entropy %.2f, as if compressed or encrypted", r.Name, r.Offset, r.Entropy)
		}
	}
	if o := s.Identity.Overlay; o != nil && o.Size >= leastData && o.Entropy > threshold {
		s.add(low, "%d bytes appended at %#x have entropy %.2f, as if compressed or encrypted", o.Size, o.Offset, o.Entropy)
	}
	if s.Format == "unknown" && s.Entropy.Overall > threshold {
		s.add(low, "it is of no known format and has entropy %.2f, as if compressed or encrypted, so its capabilities could not be seen", s.Entropy.Overall)
	}
}

func (s *scale) signatures() {
	for _, sig := range s.Signatures {
		switch {
		case sig.Algorithm == "":
			s.add(low, "the signature at %#x could not be checked", sig.Offset)
		case !sig.DigestMatches:
			s.add(high, "the file is not the one that was signed: the digest in the signature at %#x does not match", sig.Offset)
			return
		case !sig.SignatureVerifies && sig.Kind != "macho-adhoc":
			s.add(medium, "the signature at %#x does not verify", sig.Offset)
			return
		}
	}
}

// behaviour counts a technique once, however many rules found it.
func (s *scale) behaviour() {
	weights, counted := map[string]int{"low": low, "medium": medium, "high": high, "critical": 2 * high}, map[string]bool{}
	for _, c := range s.Capabilities {
		if weight := weights[c.Severity]; weight > 0 && len(c.Evidence) > 0 {
			if counted[c.Attack] {
				weight = low
			}
			counted[c.Attack] = true
			s.add(weight, "has the means to %s (%s, at %#x)", c.Name, c.Attack, c.Evidence[0].Offset)
		}
	}
	for _, m := range s.YARA {
		s.add(high, "matches the YARA rule %s", m.Rule)
	}
}

// indicators gives places, not values, so that a reason can be pasted anywhere.
func (s *scale) indicators() {
	if i := slices.IndexFunc(s.IOCs, s.concealed); i >= 0 {
		found := s.IOCs[i]
		s.add(medium, "holds %s hidden by %s at %#x", noun(found.Type), found.Encoding, found.Offset)
	}
	if i := slices.IndexFunc(s.IOCs, IsPublicAddress); i >= 0 && s.Format != "text" && s.Mail == nil {
		s.add(low, "holds a fixed internet address at %#x", s.IOCs[i].Offset)
	}
}

// concealed leaves out what a link in a page or a text has in base64, as those that count clicks do.
func (s *scale) concealed(i report.Indicator) bool {
	return i.Hidden() && (s.Format != "html" && s.Format != "text" || !slices.ContainsFunc(s.IOCs, func(url report.Indicator) bool {
		return url.Offset < i.Offset && i.Offset < url.Offset+int64(url.Length) && url.Type == report.URL && !url.Hidden()
	}))
}

func noun(indicatorType string) string {
	return cmp.Or(map[string]string{report.URL: "a URL", report.Domain: "a domain"}[indicatorType], "an address")
}

// IsPublicAddress reports whether i is an IP address on the internet.
func IsPublicAddress(i report.Indicator) bool {
	addr, err := netip.ParseAddr(i.Value)
	return err == nil && addr.IsGlobalUnicast() && !addr.IsPrivate()
}

// contents names the children that matter most, and returns the highest score among them.
func (s *scale) contents(children []*report.Child) int {
	const named = 3
	slices.SortStableFunc(children, func(a, b *report.Child) int { return b.Assessment.Score - a.Assessment.Score })
	score := 0
	own := s.score()
	for _, c := range children[:min(len(children), named)] {
		a := c.Assessment
		if a.Score == 0 {
			break
		}
		score = max(score, a.Score)
		switch deeper, isChain := strings.CutPrefix(a.Reasons[0], `holds "`); {
		case isChain:
			s.add(a.Score, `holds %.80q > "%s`, c.Path, deeper)
		case a.Score <= own && slices.ContainsFunc(s.reasons, func(r reason) bool { return r.text == a.Reasons[0] }): // a mail has its body's reasons
		default:
			s.add(a.Score, "holds %.80q, which is %s: %s", c.Path, a.Level, a.Reasons[0])
		}
	}
	return score
}
