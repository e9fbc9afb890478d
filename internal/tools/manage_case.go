package tools

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"slices"
	"strings"
	"time"

	"glovebox/internal/call"
	"glovebox/internal/cases"
	"glovebox/internal/caseview"
	"glovebox/internal/hint"
	"glovebox/internal/policy"
	"glovebox/internal/secrets"
)

// CaseInput is one action on the case that the call is under.
type CaseInput struct {
	Action string `json:"action" enum:"open,note,list,report" help:"The parameter case names the case. Without it, open makes a name up, and note and report take the latest."`
	Text   string `json:"text,omitempty" help:"open: its title. note: your conclusion, which the report shows as your claim, apart from the evidence."`
	Format string `json:"format,omitempty" enum:"json,markdown,html,stix,csv" help:"report: json, the default, gives fields, and the others a document."`
}

// CaseOutput has the fields that the action concerns.
type CaseOutput struct {
	Action   string          `json:"action"`
	Case     string          `json:"case,omitempty" help:"Pass it as case to every call that belongs to the incident."`
	Text     string          `json:"text,omitempty"`
	Cases    []cases.Summary `json:"cases"`
	Document string          `json:"document,omitempty"`
	*cases.Report
}

// ManageCase opens cases, keeps notes and reports. It writes only Glovebox's own records.
var ManageCase = &call.Tool[CaseInput, CaseOutput]{
	Name:  cases.Tool,
	Title: "Open a case, note a conclusion, or get its report",
	Description: "Every call made with the same case parameter becomes one report: a timeline, evidence with its custody, indicators, " +
		"ATT&CK techniques, the actions with who approved each and how to undo it, and what was not seen. Open a case first, and report last.",
	Traits:    policy.Traits{Sets: []string{policy.Respond}, Effect: policy.Additive},
	Untrusted: true,
	Run:       manageCase,
}

func manageCase(ctx context.Context, c *call.Call, in CaseInput) (out CaseOutput, err error) {
	const longestText = 32 << 10
	out = CaseOutput{Action: in.Action, Text: secrets.Text(strings.TrimSpace(in.Text), c.Config.Secrets()...)}
	known, err := cases.List(ctx, c.DB, c.AuditScope())
	switch {
	case err != nil || in.Action == "list":
		return CaseOutput{Action: in.Action, Cases: known}, err
	case len(out.Text) > longestText:
		return out, hint.Errorf("split it into several notes", "the text is longer than %d KiB", longestText>>10)
	case in.Action == "note" && out.Text == "":
		return out, hint.Wrap(errors.New("the note is empty"), "give your conclusion as text")
	case in.Action == "open":
		out.Case = cmp.Or(c.Case, caseNameFor(out.Text))
		return out, c.FileUnder(out.Case)
	case c.Case == "" && len(known) == 0:
		return out, hint.Wrap(errors.New("there is no case yet"), "open one first")
	case c.Case == "":
		out.Case = known[0].Name
		c.Warn("latest_case", "no case was named, so the latest was taken: %s", out.Case)
	default:
		if out.Case = c.Case; !slices.ContainsFunc(known, func(s cases.Summary) bool { return s.Name == c.Case }) {
			// Filed under no case, or a mistyped name would become one.
			return out, errors.Join(c.FileUnder(""), hint.Errorf("open it first, or see the action list for the names", "nothing was done under the case %q", out.Case))
		}
	}
	if in.Action == "note" {
		return out, c.FileUnder(out.Case)
	}
	return reportCase(ctx, c, out.Case, in.Format)
}

// caseNameFor takes a title of one word for the name.
func caseNameFor(title string) string {
	if title != "" && !strings.Contains(title, " ") && call.CheckCase(title) == nil {
		return title
	}
	return "case-" + time.Now().UTC().Format("20060102-") + strings.ToLower(rand.Text()[:4])
}

func reportCase(ctx context.Context, c *call.Call, name, format string) (CaseOutput, error) {
	r, chain, err := cases.Read(ctx, c.DB, name, c.AuditScope())
	if err != nil {
		return CaseOutput{}, err
	}
	if !chain.Intact {
		c.Incomplete("audit_log_broken", "%s; keep a copy of the state directory as evidence", chain.Problem)
	}
	if c.AuditScope() != "" {
		c.Warn("own_calls_only", "over HTTP a report has only your own calls; the operator gets everyone's with `glovebox case report`")
	}
	out := CaseOutput{Action: "report", Case: name, Report: r}
	if format != "" && format != "json" {
		var document strings.Builder
		err = caseview.Write(&document, format, name, r)
		out.Document, out.Report = document.String(), &cases.Report{Title: r.Title, GeneratedAt: r.GeneratedAt, Head: r.Head}
	}
	return out, err
}
