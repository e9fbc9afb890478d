package cases

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"glovebox/containment/firewall"
	"glovebox/internal/audit"
	"glovebox/internal/call"
	"glovebox/internal/escape"
)

// addAction lists a change, and words it for the timeline, where learned is not all.
func (b *builder) addAction(s *step, learned string) string {
	text := cmp.Or(strings.ReplaceAll(strings.Join(s.Plan, "; "), ":; ", ": "), fmt.Sprintf("%s with %.200s", s.Tool, s.Arguments))
	a := Action{Line: Line{s.ID, strings.ToUpper(text[:1]) + text[1:]}, Time: s.Time, RequestedBy: s.Caller, ApprovedBy: s.Approver, Outcome: outcomeWords(s)}
	if s.Outcome == audit.Rejected {
		a.ApprovedBy = ""
	}
	if s.done() {
		var made string
		var undoes func(made string) bool
		if a.Undo, made, undoes = b.reversal(s); made != "" {
			b.undoable = append(b.undoable, undoable{len(b.Actions), made})
		}
		for _, u := range b.undoable {
			if undoes != nil && undoes(u.made) && b.Actions[u.place].UndoneIn == 0 {
				b.Actions[u.place].UndoneIn = s.ID
			}
		}
	}
	b.Actions = append(b.Actions, a)
	if !s.done() {
		return "Asked to " + text
	}
	return cmp.Or(learned, a.Text)
}

// undoable is an action that a later one may undo.
type undoable struct {
	place int
	made  string
}

func outcomeWords(s *step) string {
	switch s.Outcome {
	case string(call.Complete):
		return "done"
	case string(call.PendingApproval), audit.Requested:
		return "asked for, and not approved"
	case audit.Rejected:
		return "rejected by " + s.Approver
	case audit.Started:
		return "started, and never recorded as finished"
	}
	return strings.TrimSuffix(s.Outcome+": "+s.Error, ": ")
}

// reversal says how a finished action is undone, names what it made, and tells which earlier
// actions it undid.
func (b *builder) reversal(s *step) (undo, made string, undoes func(made string) bool) {
	r := result[struct {
		Fingerprint, SHA256, Path string
		Undone, Applied           bool
		Entry                     string `json:"quarantine_path"`
		Frozen, Resumed           []int
	}](s)
	is := func(key string) func(string) bool { return func(made string) bool { return made == key } }
	switch s.Tool {
	case "mcp_quarantine_artifact":
		return "glovebox vault restore " + escape.Shell(r.Entry), "file " + r.SHA256, nil
	case "mcp_restore_quarantined_file":
		return "glovebox quarantine " + escape.Shell(r.Path), "", is("file " + r.SHA256)
	case "mcp_disable_persistence":
		if r.Undone {
			return "glovebox disable " + r.Fingerprint, "", is(r.Fingerprint)
		}
		return "glovebox disable " + r.Fingerprint + " --undo", r.Fingerprint, nil
	case "mcp_manage_firewall", "firewall_isolate":
		return b.firewallReversal(s)
	case "mcp_terminate_process":
		if len(r.Frozen) > 0 {
			return fmt.Sprint("glovebox kill --action resume ", r.Frozen[0]), fmt.Sprint("frozen ", r.Frozen[0]), nil
		} else if len(r.Resumed) > 0 {
			return "", "", is(fmt.Sprint("frozen ", r.Resumed[0]))
		}
		return "None: a process that was ended can only be started anew", "", nil
	case "mcp_submit_dynamic_sandbox":
		return "None: the sample has left this machine", "", nil
	case "mcp_apply_safe_patch":
		if r.Applied {
			return "glovebox patch --undo " + escape.Shell(r.Path), "", nil
		}
	case "write_file", "copy_file", "move_file", "delete_file":
		if r.Entry != "" {
			return "glovebox vault restore " + escape.Shell(r.Entry), "", nil
		}
	}
	return "", "", nil
}

func (b *builder) firewallReversal(s *step) (undo, made string, undoes func(made string) bool) {
	r := result[struct {
		ID    string          `json:"rule_id"`
		Rules []firewall.Rule `json:"applied_rules"`
	}](s)
	for _, rule := range r.Rules {
		if rule.ID == r.ID && rule.Kind == firewall.Block {
			target := rule.Target.String()
			if rule.Target.IsSingleIP() {
				target = rule.Target.Addr().String()
			}
			b.indicator(addressOf(s, target, "Blocked", true))
		}
	}
	if r.ID != "" {
		undo, made = "glovebox firewall revert "+r.ID, "rule "+r.ID
	}
	return undo, made, func(made string) bool {
		id, isRule := strings.CutPrefix(made, "rule ")
		return isRule && !slices.ContainsFunc(r.Rules, func(rule firewall.Rule) bool { return rule.ID == id }) && id != r.ID
	}
}
