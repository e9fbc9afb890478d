package assess

import (
	"fmt"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"glovebox/engines/assess/internal/checks"
	"glovebox/engines/assess/internal/host"
	"glovebox/engines/assess/report"
)

// stories groups the findings that share a program, a process or an address. They come
// gravest first, and so do the stories.
func stories(h *host.Host, findings []*checks.Finding) (all []report.Story) {
	leader := make([]int, len(findings))
	var find func(int) int
	find = func(i int) int {
		if leader[i] != i {
			leader[i] = find(leader[i])
		}
		return leader[i]
	}
	first := map[string]int{}
	for i, f := range findings {
		leader[i] = i
		for _, link := range links(f) {
			if j, seen := first[link]; seen {
				a, b := find(i), find(j)
				leader[max(a, b)] = min(a, b)
			} else {
				first[link] = i
			}
		}
	}
	groups := make([][]*checks.Finding, len(findings))
	for i, f := range findings {
		groups[find(i)] = append(groups[find(i)], f)
	}
	for _, group := range groups {
		if len(group) > 1 && group[0].Severity.Rank() >= report.Medium.Rank() {
			story := report.Story{Severity: group[0].Severity, Text: tell(h, group)}
			for _, f := range group {
				story.Findings = append(story.Findings, f.Fingerprint)
			}
			all = append(all, story)
		}
	}
	return all
}

func links(f *checks.Finding) []string {
	all := slices.Clone(f.Starts)
	if f.Runs != "" {
		all = append(all, f.Runs)
	}
	if f.Disable != "" && f.Disable != report.CronLine { // so that a lock on the file joins it
		all = append(all, f.Path)
	}
	if f.PID != 0 {
		all = append(all, strconv.Itoa(f.PID))
	}
	for _, peer := range f.Peers {
		if endpoint, err := netip.ParseAddrPort(peer); err == nil {
			peer = endpoint.Addr().String()
		}
		all = append(all, peer)
	}
	return all
}

// tell follows the chain: what starts a program, where it runs, and whom it talks to.
func tell(h *host.Host, group []*checks.Finding) string {
	var starters, programs, pids, peers, checkNames []string
	for _, f := range group {
		if len(f.Starts) > 0 {
			starters = append(starters, starterName(f))
		}
		if programs = append(programs, f.Starts...); f.Runs != "" {
			programs = append(programs, f.Runs)
		}
		if f.PID != 0 {
			pids = append(pids, strconv.Itoa(f.PID))
		}
		peers, checkNames = append(peers, f.Peers...), append(checkNames, f.Check)
	}
	if h.Live { // it may be running, and talking, with no finding of its own
		running, _ := h.Processes()
		for _, p := range running {
			if slices.Contains(programs, checks.Program(p)) {
				pids, peers = append(pids, strconv.Itoa(p.PID)), append(peers, p.Peers()...)
			}
		}
	}
	// An address on a command line says nothing more than the connection to it.
	peers = slices.DeleteFunc(slices.Clone(peers), func(bare string) bool {
		return slices.ContainsFunc(peers, func(peer string) bool { return strings.HasPrefix(peer, bare+":") })
	})
	var doing []string
	if len(pids) > 0 {
		doing = append(doing, "is running as PID "+list(pids))
	}
	if len(peers) > 0 && len(pids) > 0 {
		doing = append(doing, "talks to "+list(peers))
	} else if len(peers) > 0 {
		doing = append(doing, "is tied to "+list(peers))
	}
	switch subject := list(programs); {
	case len(starters) > 0 && len(doing) > 0:
		return fmt.Sprintf("%s starts %s, which %s.", list(starters), subject, strings.Join(doing, " and "))
	case len(starters) > 0:
		return fmt.Sprintf("%s starts %s, which the checks %s point to.", list(starters), subject, list(checkNames))
	case subject != "" && len(doing) > 0:
		return fmt.Sprintf("%s %s.", subject, strings.Join(doing, " and "))
	case subject != "":
		return fmt.Sprintf("The checks %s all point to %s.", list(checkNames), subject)
	case len(pids) > 0:
		return fmt.Sprintf("A program that the checks %s point to %s.", list(checkNames), strings.Join(doing, " and "))
	}
	return fmt.Sprintf("The checks %s all point to %s.", list(checkNames), list(peers))
}

func starterName(f *checks.Finding) string {
	what := map[report.Switch]string{report.CronLine: "The cron line at ", report.Unit: "The unit ", report.AuthorizedKey: "The key at ", report.PreloadEntry: "The preload entry at "}[f.Disable]
	if f.Line == 0 || f.Disable == report.Unit {
		return what + f.Path
	}
	return fmt.Sprintf("%s%s:%d", what, f.Path, f.Line)
}

func list(items []string) string {
	const most = 4
	items = slices.Compact(slices.Sorted(slices.Values(items)))
	if len(items) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(items[:most], ", "), len(items)-most)
	}
	return strings.Join(items, ", ")
}
