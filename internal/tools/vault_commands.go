package tools

import (
	"context"
	"errors"

	"glovebox/containment/vault"
	"glovebox/internal/call"
	"glovebox/internal/hint"
	"glovebox/internal/policy"
	"glovebox/internal/refs"
)

// VaultSelection chooses entries: the named ones, those of one folder, or all.
type VaultSelection struct {
	Entries       []string `json:"entries,omitempty"`
	QuarantineDir string   `json:"quarantine_dir,omitempty"`
}

// VaultListing is entries, and those that are unsound.
type VaultListing struct {
	Entries []VaultEntry   `json:"entries"`
	Damaged []vault.Damage `json:"damaged"`
}

// VaultEntry is an entry's place and record.
type VaultEntry struct {
	ID             string `json:"id"`
	QuarantinePath string `json:"quarantine_path"`
	Ref            string `json:"ref"`
	Sealed         bool   `json:"sealed"`
	vault.Record
}

func listed(e *vault.Entry) VaultEntry {
	record := e.Record
	record.Seal = ""
	return VaultEntry{e.ID, e.Path(), refs.Of(e.SHA256), e.Sealed, record}
}

// VaultList lists entries, for the operator.
var VaultList = &call.Tool[VaultSelection, VaultListing]{
	Name: "vault_list", Traits: policy.Traits{Effect: policy.ReadOnly}, Untrusted: true,
	Run: func(ctx context.Context, c *call.Call, in VaultSelection) (out VaultListing, err error) {
		out.Damaged, err = withEntries(ctx, c, in, func(entries []*vault.Entry) error {
			for _, e := range entries {
				out.Entries = append(out.Entries, listed(e))
			}
			return nil
		})
		if len(out.Damaged) > 0 {
			c.Incomplete("damaged_entries", "%d entries cannot be read; see damaged", len(out.Damaged))
		}
		return out, err
	},
}

// VaultVerify checks entries against their hashes and seals, for the operator. It also
// records their refs again, which a lost database needs.
var VaultVerify = &call.Tool[VaultSelection, VaultListing]{
	Name: "vault_verify", Traits: policy.Traits{Effect: policy.ReadOnly}, Untrusted: true,
	Run: func(ctx context.Context, c *call.Call, in VaultSelection) (out VaultListing, err error) {
		unreadable, err := withEntries(ctx, c, in, func(entries []*vault.Entry) error {
			for i, e := range entries {
				c.Progress(call.Progress{Done: int64(i), Total: int64(len(entries)), Message: e.ID})
				if err := e.Verify(ctx); err != nil {
					out.Damaged = append(out.Damaged, vault.Damage{Path: e.Path(), Problem: err.Error()})
					continue
				}
				if !e.Sealed {
					c.Warn("unsealed_record", "the record of %s was edited, or written under another state directory; its bytes match it", e.Path())
				}
				out.Entries = append(out.Entries, listed(e))
				if err := recordEntry(ctx, c.Env, e); err != nil {
					return err
				}
			}
			return ctx.Err()
		})
		if out.Damaged = append(out.Damaged, unreadable...); len(out.Damaged) > 0 {
			c.Negative()
		}
		return out, err
	},
}

// VaultExportInput chooses entries and names the ZIP file.
type VaultExportInput struct {
	VaultSelection
	Output string `json:"output"`
}

// VaultExportOutput is the ZIP file and what it holds.
type VaultExportOutput struct {
	Path     string   `json:"path"`
	Password string   `json:"password"`
	Entries  []Stored `json:"entries"`
}

// VaultExport writes entries to a ZIP file with the customary password, for the operator.
var VaultExport = &call.Tool[VaultExportInput, VaultExportOutput]{
	Name: "vault_export", Traits: policy.Traits{Effect: policy.Additive}, Untrusted: true,
	Run: func(ctx context.Context, c *call.Call, in VaultExportInput) (VaultExportOutput, error) {
		to, err := locate(c, in.Output)
		if err = errors.Join(err, to.unseen); err != nil {
			return VaultExportOutput{}, err
		}
		defer to.close()
		if exists(to.path) {
			return VaultExportOutput{}, hint.Errorf("name a new file with --output", "%q already exists", to.path)
		}
		out := VaultExportOutput{Path: to.path, Password: vault.ExportPassword}
		damaged, err := withEntries(ctx, c, in.VaultSelection, func(entries []*vault.Entry) error {
			if len(entries) == 0 {
				return hint.Wrap(errors.New("the vault has no entry to export"), "check --state-dir")
			}
			for _, e := range entries {
				out.Entries = append(out.Entries, stored(e))
			}
			return hint.Wrap(vault.Export(ctx, to.Dir, to.Name, entries), "no file was written; `glovebox vault verify` checks the entries")
		})
		for _, d := range damaged {
			c.Incomplete("damaged_entries", "%s was left out: %s", d.Path, d.Problem)
		}
		return out, err
	},
}

// withEntries calls use with the chosen entries, and returns those that cannot be read.
func withEntries(ctx context.Context, c *call.Call, in VaultSelection, use func([]*vault.Entry) error) (damaged []vault.Damage, err error) {
	all, err := openVaults(c.Env)
	if err != nil {
		return nil, err
	}
	defer all.Close()
	var entries []*vault.Entry
	for _, name := range in.Entries {
		e, err := all.find(ctx, c, name)
		if err != nil {
			return nil, err
		}
		entries = append(entries, e)
	}
	switch {
	case len(entries) > 0:
	case in.QuarantineDir == "":
		entries, damaged, err = all.list(ctx)
	default:
		var one *vault.Vault
		if one, err = all.at(c.Abs(in.QuarantineDir)); err == nil {
			entries, damaged, err = one.List()
		}
	}
	if err != nil {
		return nil, err
	}
	return damaged, use(entries)
}
