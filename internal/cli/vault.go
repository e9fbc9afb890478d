package cli

import (
	"cmp"
	"errors"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"glovebox/internal/escape"
	"glovebox/internal/hint"
	"glovebox/internal/tools"
)

func (a *app) collectCommand() *cobra.Command {
	var in tools.CollectInput
	cmd := &cobra.Command{
		Use:   "collect FILE | --pid N",
		Short: "Copy a file or a process's executable into the vault",
		Args:  arity(0, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) > 0 {
				in.FilePath = args[0]
			}
			return perform(cmd.Context(), a, tools.Collect, in, view[tools.Stored]{Text: drawCollected})
		},
	}
	cmd.Flags().IntVar(&in.PID, "pid", 0, "copy the executable of process `N`, even if it was deleted")
	return cmd
}

func drawCollected(p *page, s tools.Stored) {
	p.Line("Collected %s (%d bytes). The original is as it was.", s.OriginalPath, s.Size)
	drawStored(p, s)
}

func drawStored(p *page, s tools.Stored, more ...[]string) {
	p.Table("  ", append([][]string{{"entry", s.QuarantinePath}, {"ref", s.Ref}}, more...))
}

func (a *app) quarantineCommand() *cobra.Command {
	var in tools.QuarantineInput
	cmd := &cobra.Command{
		Use:   "quarantine FILE",
		Short: "Move a file into the vault",
		Args:  arity(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			in.FilePath = args[0]
			return perform(cmd.Context(), a, tools.Quarantine, in, view[tools.QuarantineOutput]{Text: drawQuarantined})
		},
	}
	cmd.Flags().StringVar(&in.QuarantineDir, "quarantine-dir", "", "use this `DIR` as the vault")
	cmd.Flags().BoolVar(&in.ClearImmutable, "clear-immutable", false, "lift an immutable or append-only flag on the file or its folder")
	return cmd
}

func drawQuarantined(p *page, out tools.QuarantineOutput) {
	p.Line("Quarantined %s (%d bytes).", out.OriginalPath, out.Size)
	more := [][]string{{"undo", "glovebox vault restore " + escape.Shell(out.QuarantinePath)}}
	for _, user := range out.StillRunning {
		more = append(more, []string{"still running", strconv.Itoa(user.PID) + " " + cmp.Or(user.CommandLine, user.Name)})
	}
	for _, link := range out.HardLinks {
		more = append(more, []string{"hard link", link})
	}
	drawStored(p, out.Stored, more...)
}

func (a *app) vaultCommand() *cobra.Command {
	return parent("vault", "List, restore, verify and export vault entries",
		a.vaultListCommand(), a.vaultRestoreCommand(), a.vaultVerifyCommand(), a.vaultExportCommand())
}

// selecting returns a command whose arguments and --quarantine-dir choose entries.
func selecting(use, short string, run func(*cobra.Command, tools.VaultSelection) error) *cobra.Command {
	var dir string
	cmd := &cobra.Command{
		Use:   use,
		Short: short,
		Long:  short + ".\n\nAn ENTRY is a quarantine path, an id or a ref. With none, every entry is meant.",
		RunE: func(cmd *cobra.Command, args []string) error {
			return run(cmd, tools.VaultSelection{Entries: args, QuarantineDir: dir})
		},
	}
	cmd.Flags().StringVar(&dir, "quarantine-dir", "", "take the entries of the vault in this `DIR`")
	return cmd
}

func (a *app) vaultListCommand() *cobra.Command {
	return selecting("list [ENTRY...]", "List entries", func(cmd *cobra.Command, in tools.VaultSelection) error {
		return perform(cmd.Context(), a, tools.VaultList, in, view[tools.VaultListing]{Text: drawVault})
	})
}

func drawVault(p *page, out tools.VaultListing) {
	rows := [][]string{{"ID", "ACTION", "WHEN", "BY", "SIZE", "ORIGINAL PATH"}}
	for _, e := range out.Entries {
		rows = append(rows, []string{e.ID, e.Action, e.At.Format(time.RFC3339), e.By, strconv.FormatInt(e.Size, 10), e.Original()})
	}
	if len(out.Entries) > 0 {
		p.Table("", rows)
	} else if len(out.Damaged) == 0 {
		p.Line("The vault is empty.")
	}
	drawDamage(p, out)
}

func drawDamage(p *page, out tools.VaultListing) {
	for _, d := range out.Damaged {
		p.Line("DAMAGED %s: %s", d.Path, d.Problem)
	}
}

func (a *app) vaultVerifyCommand() *cobra.Command {
	return selecting("verify [ENTRY...]", "Check entries against their hashes, and exit 1 if one is damaged", func(cmd *cobra.Command, in tools.VaultSelection) error {
		return perform(cmd.Context(), a, tools.VaultVerify, in, view[tools.VaultListing]{Text: func(p *page, out tools.VaultListing) {
			drawDamage(p, out)
			p.Line("Sound entries: %d. Damaged: %d.", len(out.Entries), len(out.Damaged))
		}})
	})
}

func (a *app) vaultExportCommand() *cobra.Command {
	var output string
	cmd := selecting("export [ENTRY...] --output FILE", `Write entries to a ZIP file with the password "infected"`, func(cmd *cobra.Command, in tools.VaultSelection) error {
		if output == "" {
			return hint.Wrap(errors.New("no file to write"), "name one with --output, such as --output evidence.zip")
		}
		return perform(cmd.Context(), a, tools.VaultExport, tools.VaultExportInput{VaultSelection: in, Output: output},
			view[tools.VaultExportOutput]{Text: func(p *page, out tools.VaultExportOutput) {
				p.Line("Wrote %s. Entries: %d. Password: %s", out.Path, len(out.Entries), out.Password)
			}})
	})
	cmd.Flags().StringVarP(&output, "output", "o", "", "the ZIP `FILE` to create")
	return cmd
}

func (a *app) vaultRestoreCommand() *cobra.Command {
	var in tools.RestoreInput
	cmd := &cobra.Command{
		Use:   "restore ENTRY",
		Short: "Bring a file back, never overwriting; the entry stays",
		Args:  arity(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			in.QuarantinePath = args[0]
			return perform(cmd.Context(), a, tools.Restore, in, view[tools.RestoreOutput]{Text: drawRestored})
		},
	}
	cmd.Flags().StringVar(&in.Destination, "original-destination", "", "put the file at this `PATH`, not where it came from")
	return cmd
}

func drawRestored(p *page, out tools.RestoreOutput) {
	p.Line("Restored %s (SHA-256 %s, verified). The entry stays in the vault.", out.Path, out.SHA256)
}
