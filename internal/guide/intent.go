package guide

import (
	"slices"
	"strings"
	"unicode"
)

// Intent is a kind of task.
type Intent string

// The intents.
const (
	SecurityAudit       Intent = "security_audit"
	BugfixPatch         Intent = "bugfix_patch"
	TestVerification    Intent = "test_verification"
	BinaryTriage        Intent = "binary_triage"
	ContainmentIncident Intent = "containment_incident"
	DependencyAudit     Intent = "dependency_audit"
	CodeExploration     Intent = "code_exploration"
	CodeSimplification  Intent = "code_simplification"
	ArchitectureAudit   Intent = "architecture_audit"
)

// cue is an intent, and how words that point to it start. The narrower intents come first, and win ties.
type cue struct {
	intent       Intent
	strong, weak string
}

func cues() []cue {
	return []cue{
		{ContainmentIncident, "contain incident breach compromis intru hacked isolat quarantin ransom miner exfiltr persisten beacon", "block kill process host server firewall attack"},
		{BinaryTriage, "triage binar malware malici sample executable disassembl decompil revers detonat attachment", "suspicious exe dll elf apk file"},
		{DependencyAudit, "dependenc cve lockfile supply sbom outdated advisor", "package librar requirements npm pip crate upgrad"},
		{ArchitectureAudit, "architect coupling layer", "design structur module"},
		{CodeSimplification, "simplif refactor duplicat unused tidy", "clean dead complex short"},
		{BugfixPatch, "fix bug patch repair remediat", "crash broken error regress"},
		{TestVerification, "test pytest jest", "verif reproduc pass coverage"},
		{SecurityAudit, "secur vulnerab inject xss sqli sast cwe owasp", "audit scan review secret"},
		{CodeExploration, "explor understand where search locat explain", "find how read look code"},
	}
}

// Intents lists the intents.
func Intents() (all []string) {
	for _, c := range cues() {
		all = append(all, string(c.intent))
	}
	return all
}

// Nearest returns the intent that a text names or comes nearest to. Exact is true for a name,
// however it is spelt. With nothing to go by, the intent is "".
func Nearest(text string) (intent Intent, exact bool) {
	words := strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) })
	count := func(starts string) (n int) {
		for start := range strings.FieldsSeq(starts) {
			if slices.ContainsFunc(words, func(word string) bool { return strings.HasPrefix(word, start) && !strings.HasPrefix(word, "container") }) {
				n++
			}
		}
		return n
	}
	best := 0
	for _, c := range cues() {
		if strings.Join(words, "") == strings.ReplaceAll(string(c.intent), "_", "") {
			return c.intent, true
		}
		if score := 3*count(c.strong) + count(c.weak); score > best {
			intent, best = c.intent, score
		}
	}
	return intent, false
}
