package cli

import (
	"cmp"
	"encoding/json"
	"errors"
	"net/netip"
	"net/url"
	"os"
	"time"

	"github.com/spf13/cobra"

	"glovebox/internal/config"
	"glovebox/internal/hint"
	"glovebox/internal/probe"
)

func (a *app) verifyCommand() *cobra.Command {
	var target probe.Target
	var arguments string
	timeout := config.Duration(10 * time.Second)
	cmd := &cobra.Command{
		Use:   "verify --command CMD | --url URL",
		Short: "Check that any MCP server will work with real clients",
		Long: `Check any MCP server: both handshakes, error codes, schemas, stray output and cost. It
calls no tool unless asked, and exits 1 on a failure. The command runs as you, unconfined.`,
		Example: "  glovebox verify --command 'node server.js'\n  glovebox verify --url http://127.0.0.1:8765/mcp",
		Args:    arity(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			target.Timeout, target.Arguments = time.Duration(timeout), json.RawMessage(arguments)
			_, err := a.chooseFormat()
			if err = cmp.Or(err, settleTarget(&target)); err != nil {
				return err
			}
			report, err := probe.Run(cmd.Context(), target)
			if err == nil {
				err = show(a, report, drawProbe)
			}
			if err == nil && !report.Passed {
				return exitCode(exitNegative)
			}
			return err
		},
	}
	f := cmd.Flags()
	f.StringVar(&target.Command, "command", "", "the shell `CMD` that starts a server on stdio")
	f.StringVar(&target.URL, "url", "", "the `URL` of a Streamable HTTP endpoint")
	f.StringVar(&target.Token, "token", "", "its bearer `TOKEN` (default: GLOVEBOX_TOKEN, for a URL on loopback only)")
	f.StringVar(&target.Call, "call", "", "also call this `TOOL`")
	f.StringVar(&arguments, "arguments", "{}", "that call's arguments, as `JSON`")
	f.Var(&timeout, "timeout", "wait this long for each answer")
	return cmd
}

// settleTarget keeps our own token from going to somebody else's server.
func settleTarget(t *probe.Target) error {
	u, err := url.Parse(t.URL)
	switch {
	case (t.Command == "") == (t.URL == ""):
		return hint.Wrap(errors.New("name exactly one server"), "give --command or --url")
	case !json.Valid(t.Arguments):
		return hint.Wrap(errors.New("the arguments are not JSON"), `write an object, such as '{"path": "."}'`)
	case t.URL != "" && (err != nil || u.Scheme != "http" && u.Scheme != "https"):
		return hint.Errorf("write one such as http://127.0.0.1:8765/mcp", "%q is no HTTP URL", t.URL)
	}
	if address, _ := netip.ParseAddr(u.Hostname()); address.IsLoopback() || u.Hostname() == "localhost" {
		t.Token = cmp.Or(t.Token, os.Getenv("GLOVEBOX_TOKEN"))
	}
	return nil
}

func drawProbe(p *page, r probe.Report) {
	var rows [][]string
	for _, c := range r.Checks {
		rows = append(rows, []string{verdictWord(c.Passed), c.Name, c.Detail})
	}
	p.Table("", rows)
	p.Line("%s: %s", verdictWord(r.Passed), cmp.Or(r.Server, "the server"))
}
