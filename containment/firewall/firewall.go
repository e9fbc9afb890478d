// Package firewall blocks addresses and isolates the host, and can undo both.
//
// [ParseTarget] and [Text] write rules for a person to run. A [Firewall] applies them: it
// keeps what is meant in a file, and every change is "edit that list, then bring the kernel
// in line with it". So repeating a change, and restoring after a reboot, are one operation.
package firewall

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/google/renameio/v2"
	"golang.org/x/sys/unix"

	"glovebox/containment/internal/advice"
)

// Firewall is the rules that one folder records.
type Firewall struct {
	dir  string
	now  func() time.Time
	open func(backend string, f family) (table, error)
}

// New returns the firewall whose intent is kept in dir, which only this user may write.
func New(dir string, now func() time.Time) *Firewall { return &Firewall{dir, now, openTable} }

// Report is the firewall as the kernel has it.
type Report struct {
	Rules []Status `json:"applied_rules"`
	Drift []string `json:"drift"` // how the kernel differs from what is meant
	// Unrecorded are the ids of rules in the kernel that another state directory applied.
	Unrecorded []string `json:"unrecorded_rule_ids,omitempty"`
	Backend    string   `json:"backend,omitempty"`
	Cut        int      `json:"connections_cut,omitempty"`
	// CutError is set if open connections could not be cleared. Their packets are dropped all the same.
	CutError error `json:"-"`
}

// Status is a rule, and whether the kernel enforces it.
type Status struct {
	Rule
	InForce bool `json:"in_force"`
}

const intentFormat = 1

// intent is the stored file. It still lists a rule that has ended, until its lines are removed.
type intent struct {
	Format      int      `json:"format"`
	Backend     string   `json:"backend,omitempty"`
	Scaffolding []string `json:"scaffolding,omitempty"`
	Rules       []Rule   `json:"rules"`
}

func (in intent) current(now time.Time) []Rule {
	return slices.DeleteFunc(slices.Clone(in.Rules), func(r Rule) bool { return r.over(now) })
}

// Rules returns the rules that are meant to be in force. It needs no privilege.
func (fw *Firewall) Rules() ([]Rule, error) {
	in, err := fw.load()
	return in.current(fw.now()), err
}

// List reads the kernel and compares it with what is meant. It changes nothing.
func (fw *Firewall) List() (Report, error) {
	if err := Privileged(); err != nil {
		return Report{}, err
	}
	in, err := fw.load()
	if err == nil && in.Backend == "" {
		in.Backend, err = detectBackend()
	}
	if err != nil {
		return Report{}, err
	}
	return fw.report(in)
}

// With returns rules with r in place of any that has its id.
func With(rules []Rule, r Rule) []Rule { return append(Without(rules, r.ID), r) }

// Without returns rules less those with these ids.
func Without(rules []Rule, ids ...string) []Rule {
	return slices.DeleteFunc(slices.Clone(rules), func(r Rule) bool { return slices.Contains(ids, r.ID) })
}

// Apply puts r in force, and cuts the connections that it drops.
func (fw *Firewall) Apply(r Rule) (Report, error) {
	if r.End().Year() > 2037 {
		return Report{}, advice.Errorf("leave the expiry out, for a rule that stays", "the kernel cannot time a rule past 2037")
	}
	return fw.change(nil, func(rules []Rule) ([]Rule, error) { return With(rules, r), nil })
}

// Revert takes rules out of force, also those that another state directory applied.
func (fw *Firewall) Revert(ids ...string) (Report, error) {
	return fw.change(ids, func(rules []Rule) ([]Rule, error) { return Without(rules, ids...), nil })
}

// Confirm keeps the isolation from rolling back.
func (fw *Firewall) Confirm() (Report, error) {
	return fw.change(nil, func(rules []Rule) ([]Rule, error) {
		i := slices.IndexFunc(rules, func(r Rule) bool { return r.Kind == Isolate })
		if i < 0 {
			return nil, advice.Errorf("run `glovebox firewall isolate` again, and confirm in time", "the host is not isolated: it never was, or that has rolled back")
		}
		rules[i].ConfirmBy = time.Time{}
		return rules, nil
	})
}

// Restore applies again what is meant, after a reboot or any other drift.
func (fw *Firewall) Restore() (Report, error) {
	return fw.change(nil, func(rules []Rule) ([]Rule, error) { return rules, nil })
}

// change edits the rules and brings the kernel in line. If that fails it puts both back.
func (fw *Firewall) change(alsoOurs []string, edit func([]Rule) ([]Rule, error)) (Report, error) {
	if err := Privileged(); err != nil {
		return Report{}, err
	}
	lock, err := fw.lock()
	if err != nil {
		return Report{}, err
	}
	defer lock.Close()
	before, err := fw.begin()
	if err != nil {
		return Report{}, err
	}
	after := before
	if after.Rules, err = edit(before.current(fw.now())); err != nil {
		return Report{}, err
	}
	ours := slices.Concat(alsoOurs, ids(before.Rules), ids(after.Rules))

	report, err := fw.commit(after, ours)
	if err != nil {
		before.Rules = before.current(fw.now())
		if _, undoErr := fw.commit(before, ours); undoErr != nil {
			return Report{}, advice.Errorf("`glovebox firewall list` shows what is in force", "change the firewall: %w; undoing that failed too: %w", err, undoErr)
		}
		return Report{}, advice.Errorf("nothing was changed; the kernel needs iptables' comment, multiport and time matches, for IPv6 too", "change the firewall: %w", err)
	}
	report.Cut, report.CutError = cutFlows(after.Rules)
	return report, nil
}

// begin loads the intent, and with no rule yet notes how the host stands without us.
func (fw *Firewall) begin() (intent, error) {
	in, err := fw.load()
	if err != nil || len(in.Rules) > 0 {
		return in, err
	}
	in = intent{Format: intentFormat}
	if in.Backend, err = detectBackend(); in.Backend == backendNFT {
		in.Scaffolding = absentScaffolding()
	}
	return in, err
}

// commit stores the intent, then applies it, then reads it back.
func (fw *Firewall) commit(in intent, ours []string) (Report, error) {
	text, err := json.MarshalIndent(in, "", "  ")
	if err == nil {
		err = renameio.WriteFile(fw.file(), append(text, '\n'), 0o600)
	}
	if err != nil {
		return Report{}, err
	}
	if err := fw.eachTable(in, func(t table) error { return t.sync(in.Rules, ours) }); err != nil {
		return Report{}, err
	}
	if len(in.Rules) == 0 && in.Backend == backendNFT {
		removeScaffolding(in.Scaffolding)
	}
	report, err := fw.report(in)
	if err == nil && slices.ContainsFunc(report.Rules, func(s Status) bool { return !s.InForce }) {
		err = fmt.Errorf("the kernel does not show what was applied: %s", strings.Join(report.Drift, "; "))
	}
	return report, err
}

func (fw *Firewall) report(in intent) (Report, error) {
	report, rules := Report{Backend: in.Backend}, in.current(fw.now())
	var broken []string
	err := fw.eachTable(in, func(t table) error {
		b, drift, err := t.compare(rules, ids(in.Rules))
		broken, report.Drift = append(broken, b...), append(report.Drift, drift...)
		return err
	})
	for _, r := range rules {
		report.Rules = append(report.Rules, Status{r, !slices.Contains(broken, r.ID)})
	}
	slices.Sort(broken)
	report.Unrecorded = slices.DeleteFunc(slices.Compact(broken), func(id string) bool { return slices.Contains(ids(rules), id) })
	return report, err
}

// eachTable covers both families or fails, unless no rule concerns the one that fails.
func (fw *Firewall) eachTable(in intent, do func(table) error) error {
	for _, f := range families {
		if !f.present() {
			continue
		}
		t, err := fw.open(in.Backend, f)
		if err == nil {
			_, err = t.ListChains(filter)
		}
		if err != nil && f == 6 && !slices.ContainsFunc(in.Rules, f.needs) {
			continue
		}
		if err == nil {
			err = do(t)
		}
		if err != nil {
			return fmt.Errorf("IPv%d: %w", f, err)
		}
	}
	return nil
}

func (fw *Firewall) file() string { return filepath.Join(fw.dir, "firewall.json") }

func (fw *Firewall) load() (in intent, err error) {
	text, err := os.ReadFile(fw.file())
	if errors.Is(err, fs.ErrNotExist) {
		return in, nil
	}
	if err == nil {
		err = json.Unmarshal(text, &in)
	}
	if err == nil && (in.Format != intentFormat || in.Backend != backendNFT && in.Backend != backendLegacy) {
		err = fmt.Errorf("it has format %d and back end %q, which this version does not know", in.Format, in.Backend)
	}
	if err != nil {
		return intent{}, advice.Errorf("the kernel's rules were not touched; upgrade Glovebox, or move the file aside and `glovebox firewall list` will name them",
			"read %s: %w", fw.file(), err)
	}
	return in, nil
}

func (fw *Firewall) lock() (*os.File, error) {
	if err := os.MkdirAll(fw.dir, 0o700); err != nil {
		return nil, err
	}
	dir, err := os.Open(fw.dir)
	if err != nil {
		return nil, err
	}
	var st unix.Stat_t
	if err = unix.Fstat(int(dir.Fd()), &st); err == nil && (int(st.Uid) != os.Geteuid() || st.Mode&0o022 != 0) {
		err = advice.Errorf("make it this user's alone, after checking what it holds", "others can write %s, which decides what is blocked", fw.dir)
	}
	if err == nil {
		err = unix.Flock(int(dir.Fd()), unix.LOCK_EX)
	}
	if err != nil {
		dir.Close()
		return nil, err
	}
	return dir, nil
}

func ids(rules []Rule) []string {
	var all []string
	for _, r := range rules {
		all = append(all, r.ID)
	}
	return all
}
