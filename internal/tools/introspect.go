package tools

import (
	"cmp"
	"context"
	"os"
	"slices"
	"strings"
	"time"
	"unicode"

	"glovebox/internal/audit"
	"glovebox/internal/call"
	"glovebox/internal/policy"
	"glovebox/internal/secrets"
)

// EnvInput chooses variables.
type EnvInput struct {
	Prefix string `json:"filter_prefix,omitempty" help:"Only the variables whose names start with this, in any letter case."`
}

// Environment is the server's variables.
type Environment struct {
	Variables map[string]string `json:"variables"`
}

// GetEnv shows the server's environment.
var GetEnv = &call.Tool[EnvInput, Environment]{
	Name: "get_env", Title: "Read the server's environment",
	Traits:      policy.Traits{Sets: []string{policy.Workspace}, Effect: policy.ReadOnly, Role: policy.Analyst},
	Description: "Lists the server's environment variables. A value is masked if its name or its look is that of a secret.",
	Run: func(_ context.Context, c *call.Call, in EnvInput) (Environment, error) {
		out := Environment{map[string]string{}}
		for _, variable := range os.Environ() {
			if name, value, _ := strings.Cut(variable, "="); strings.HasPrefix(strings.ToUpper(name), strings.ToUpper(in.Prefix)) {
				out.Variables[name] = secrets.Variable(name, value, c.Config.Secrets()...)
			}
		}
		return out, nil
	},
}

// DiscoverInput is what a tool is wanted for.
type DiscoverInput struct {
	Query string `json:"query" help:"A few words on what you want to do."`
}

// Discovered is tools, the best first.
type Discovered struct {
	Tools []RankedTool `json:"tools"`
}

// RankedTool is one tool in brief.
type RankedTool struct {
	Name        string `json:"name"`
	Description string `json:"description"`
	Score       int    `json:"score"`
}

// DiscoverTools ranks the offered tools by keyword. It is a function, as it reads the list that it is in.
func DiscoverTools() call.Any {
	return &call.Tool[DiscoverInput, Discovered]{
		Name: "tools_discover", Title: "Find a tool by keyword", Traits: inWorkspaceSet(policy.ReadOnly),
		Description: "Ranks the tools that this server offers you by how well their names and descriptions match some words.",
		Run: func(_ context.Context, c *call.Call, in DiscoverInput) (out Discovered, _ error) {
			const best = 8
			wanted := stems(in.Query)
			for _, t := range Offered(c.Policy) {
				about := t.Describe()
				if score := 4*shared(wanted, about.Name) + 2*shared(wanted, about.Title) + shared(wanted, about.Description); score > 0 {
					out.Tools = append(out.Tools, RankedTool{about.Name, about.Description, score})
				}
			}
			slices.SortStableFunc(out.Tools, func(a, b RankedTool) int { return b.Score - a.Score })
			return Discovered{out.Tools[:min(len(out.Tools), best)]}, nil
		},
	}
}

// stems returns the starts of text's words, so that "quarantined" meets "quarantine".
func stems(text string) map[string]bool {
	all := map[string]bool{}
	for word := range strings.FieldsFuncSeq(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
		if word = strings.TrimSuffix(word, "s"); len(word) > 2 && !slices.Contains([]string{"the", "and", "for", "mcp", "with", "that", "thi"}, word) {
			all[word[:min(len(word), 5)]] = true
		}
	}
	return all
}

func shared(wanted map[string]bool, text string) (count int) {
	for stem := range stems(text) {
		if wanted[stem] {
			count++
		}
	}
	return count
}

// TailInput chooses audit entries.
type TailInput struct {
	Tool  string `json:"tool,omitempty" help:"Only the calls to this tool."`
	Limit int    `json:"limit,omitempty" min:"1" max:"1000" help:"How many, from the end. The default is 20."`
}

// Tail is audit entries, oldest first.
type Tail struct {
	Entries []TailEntry `json:"entries"`
}

// TailEntry is one call.
type TailEntry struct {
	ID        int64     `json:"id"`
	Time      time.Time `json:"time"`
	Caller    string    `json:"caller"`
	Case      string    `json:"case,omitempty"`
	Tool      string    `json:"tool"`
	Arguments string    `json:"arguments"`
	Outcome   string    `json:"outcome"`
	Error     string    `json:"error,omitempty"`
}

// AuditTail reads the end of the audit log.
var AuditTail = &call.Tool[TailInput, Tail]{
	Name: "audit_tail", Title: "Read the latest audit entries", Traits: inWorkspaceSet(policy.ReadOnly), Untrusted: true,
	Description: "Lists the latest calls in the audit log, with secrets masked. Over HTTP, a caller sees only their own.",
	Run: func(ctx context.Context, c *call.Call, in TailInput) (out Tail, _ error) {
		entries, err := audit.Tail(ctx, c.DB, audit.Filter{Tool: in.Tool, Caller: c.AuditScope(), Limit: cmp.Or(in.Limit, 20)})
		for _, e := range entries {
			out.Entries = append(out.Entries, TailEntry{e.ID, e.Time, e.Caller, e.Case, e.Tool, string(e.Arguments), e.Outcome, e.Error})
		}
		return out, err
	},
}
