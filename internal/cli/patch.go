package cli

import (
	"errors"
	"io"
	"os"

	"github.com/spf13/cobra"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"glovebox/internal/call"
	"glovebox/internal/hint"
	"glovebox/internal/tools"
)

func (a *app) patchCommand() *cobra.Command {
	var in tools.ApplyInput
	var diff, content string
	var apply bool
	cmd := &cobra.Command{
		Use:   "patch FILE --diff DIFF",
		Short: "Put a patch through the gates, and with --apply, apply it",
		Long: `Put a patch through the gates, and with --apply, apply it. Exits 1 if it is rejected or
its tests do not pass. The old content goes to the vault.`,
		Example: "  glovebox patch app.py --diff fix.diff\n  glovebox patch app.py --diff - --apply --test-path tests < fix.diff\n  glovebox patch app.py --undo",
		Args:    arity(1, 1),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			switch in.TargetFile = args[0]; {
			case !in.Undo && (diff == "") == (content == ""):
				err = hint.Wrap(errors.New("give the patch in one form"), "name a diff with --diff, or the whole new file with --content")
			case !apply && in.TestPath != "":
				err = hint.Wrap(errors.New("tests are run only when a patch is applied"), "add --apply")
			case diff != "":
				in.UnifiedDiff, err = a.readText(diff)
			case content != "":
				in.PatchedContent = new("")
				*in.PatchedContent, err = a.readText(content)
			}
			if err != nil {
				return err
			}
			if apply || in.Undo {
				return perform(cmd.Context(), a, tools.ApplyPatch, in, view[tools.Applied]{Text: drawApplied})
			}
			return perform(cmd.Context(), a, tools.PreviewPatch, in.PatchInput, view[tools.Reviewed]{Text: drawPreview})
		},
	}
	f := cmd.Flags()
	f.StringVar(&diff, "diff", "", "the `FILE` that holds a unified diff, or - for standard input")
	f.StringVar(&content, "content", "", "the `FILE` that holds the whole new content, or -")
	f.BoolVar(&apply, "apply", false, "write it, if it passes")
	f.BoolVar(&in.Undo, "undo", false, "take back this file's last patch")
	f.StringVar(&in.TestPath, "test-path", "", "apply it only if the tests at `PATH` pass with it")
	f.StringVar(&in.CommitterToken, "committer-token", "", "the `TOKEN`, needed only while an agent holds it")
	f.StringVar(&in.ExpectedSHA256, "expected-sha256", "", "refuse unless the file still has this `HASH`")
	return cmd
}

// readText reads a file, or - for standard input, in UTF-8 or UTF-16.
func (a *app) readText(name string) (string, error) {
	from := a.stdin
	if name != "-" {
		f, err := os.Open(name)
		if err != nil {
			return "", hint.Errorf("name a file, or - for standard input", "read the patch: %w", err)
		}
		defer f.Close()
		from = f
	}
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(from, unicode.BOMOverride(transform.Nop)), call.MaxArguments+1))
	return string(text), err
}

func verdictWord(passed bool) string {
	if passed {
		return "pass"
	}
	return "FAIL"
}

func drawGates(p *page, r tools.Reviewed) {
	p.Block(r.Diff)
	var rows [][]string
	for _, g := range r.Gates {
		rows = append(rows, []string{verdictWord(g.Passed), g.Name, g.Reason})
	}
	p.Table("", rows)
}

func drawPreview(p *page, r tools.Reviewed) {
	if drawGates(p, r); r.Accepted {
		p.Line("Accepted. Nothing was written: add --apply.")
	} else {
		p.Line("Rejected.")
	}
}

func drawApplied(p *page, r tools.Applied) {
	if drawGates(p, r.Reviewed); r.Test != nil {
		drawTestRun(p, *r.Test, false)
	}
	switch {
	case r.Applied:
		p.Line("Applied. To take it back, run the command with --undo alone.")
	case r.RolledBack && r.Test == nil:
		p.Line("Undone. The patched content is in the vault as %s.", r.Ref)
	case r.RolledBack:
		p.Line("Rolled back: the tests did not pass with it, and the file is as it was.")
	case !r.Accepted:
		p.Line("Rejected. Nothing was written.")
	}
}
