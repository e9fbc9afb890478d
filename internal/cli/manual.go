package cli

import (
	"cmp"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"glovebox/internal/version"
)

// manualCommand prints the man page, for packagers.
func manualCommand() *cobra.Command {
	return &cobra.Command{Use: "manual", Hidden: true, Args: arity(0, 0), Run: func(cmd *cobra.Command, _ []string) {
		root, w := cmd.Root(), cmd.OutOrStdout()
		fmt.Fprintf(w, ".TH GLOVEBOX 1 \"\" \"Glovebox %s\"\n.SH NAME\nglovebox \\- %s\n.SH SYNOPSIS\n.B glovebox\nCOMMAND [flags]\n.SH OPTIONS\n", version.Number, root.Short)
		verbatim(w, root.PersistentFlags().FlagUsagesWrapped(72))
		fmt.Fprintln(w, ".SH COMMANDS")
		describeCommands(w, root)
		fmt.Fprint(w, `.SH EXIT STATUS
0 when done; 1 for a finding at or above \-\-fail\-on, a failed test or a rejected patch; 2 for an error; 3 for an incomplete result under \-\-strict.
.SH FILES
/etc/glovebox/config.toml is the operator's file. The manual is in /usr/share/doc/glovebox.
`)
	}}
}

func describeCommands(w io.Writer, parent *cobra.Command) {
	for _, cmd := range parent.Commands() {
		if cmd.IsAvailableCommand() && cmd.Name() != "completion" {
			fmt.Fprintf(w, ".SS %s\n%s\n", roff(cmd.UseLine())[len(`\&`):], roff(cmp.Or(cmd.Long, cmd.Short+".")))
			verbatim(w, cmd.LocalNonPersistentFlags().FlagUsagesWrapped(72))
			verbatim(w, cmd.Example)
			describeCommands(w, cmd)
		}
	}
}

func verbatim(w io.Writer, text string) {
	if text != "" {
		fmt.Fprintf(w, ".PP\n.nf\n%s\n.fi\n", roff(strings.TrimRight(text, "\n")))
	}
}

func roff(text string) string {
	return `\&` + strings.NewReplacer(`\`, `\e`, "-", `\-`, `"`, `\(dq`, "'", `\(aq`, "\n", "\n\\&").Replace(text)
}
