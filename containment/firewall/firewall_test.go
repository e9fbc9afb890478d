package firewall

import (
	"errors"
	"net/netip"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"glovebox/internal/testenv"
)

// faulty fails one insertion, as a kernel without some match would.
type faulty struct {
	ipTables
	left *int
}

func (f faulty) Insert(table, chain string, position int, spec ...string) error {
	if *f.left--; *f.left == 0 {
		return errors.New("no such match")
	}
	return f.ipTables.Insert(table, chain, position, spec...)
}

func TestAFailedChangeLeavesTheRulesetAsItWas(t *testing.T) {
	testenv.Program(t, "nft", "nftables")
	host := testenv.NewHost(t)
	for _, failAt := range []int{1, 7, 20, 36} { // the last two are in IPv6, with IPv4 done
		fw := New(t.TempDir()+"/firewall", time.Now)
		fw.open = func(backend string, f family) (table, error) {
			real, err := openTable(backend, f)
			return table{faulty{real.ipTables, &failAt}, f}, err
		}
		var err error
		host.Do(func() { _, err = fw.Apply(NewIsolation(nil)) })
		if rules, _ := fw.Rules(); err == nil || len(rules) > 0 || host.Shell("nft list ruleset") != "" {
			t.Errorf("got %v and %v\n%s", err, rules, host.Shell("nft list ruleset"))
		}
	}
}

func TestRisks(t *testing.T) {
	rule := func(kind Kind, target string, port int) Rule {
		return Rule{Kind: kind, Target: netip.MustParsePrefix(target), Port: port}
	}
	management := []netip.Prefix{netip.MustParsePrefix("10.9.0.0/16")}
	s := surroundings{management, []netip.Addr{netip.MustParseAddr("192.0.2.1")}, []session{{netip.MustParseAddr("203.0.113.5"), []int{50000, 22}}}}
	for _, tt := range []struct {
		rules []Rule
		want  string
	}{
		{[]Rule{rule(Block, "198.51.100.0/24", 0), rule(Block, "203.0.113.5/32", 80)}, ""},
		{[]Rule{rule(Block, "203.0.113.0/24", 22)}, "own-connection"},
		{[]Rule{rule(Block, "203.0.113.0/24", 0), rule(Allow, "203.0.113.5/32", 0)}, ""},
		{[]Rule{rule(Block, "10.9.1.1/32", 0)}, "management-address"},
		{[]Rule{rule(Block, "0.0.0.0/0", 0)}, "own-connection management-address local-address"},
		{[]Rule{NewIsolation(management), rule(Allow, "203.0.113.5/32", 0)}, "own-connection"},
		{[]Rule{NewIsolation(nil)}, "own-connection no-management"},
	} {
		var got []string
		for _, r := range s.risks(tt.rules) {
			got = append(got, r.Name)
		}
		if !slices.Equal(got, strings.Fields(tt.want)) {
			t.Errorf("%v: %s", tt.rules, cmp.Diff(strings.Fields(tt.want), got))
		}
	}
}
