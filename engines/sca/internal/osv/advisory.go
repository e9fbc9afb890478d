// Package osv indexes OSV's exports, and says which of their advisories a version has.
// Start at [Source.Lookup] and [Match].
package osv

import (
	"cmp"
	"slices"

	"glovebox/engines/sca/internal/ecosystem"
)

// Advisory is what one record says of one package.
type Advisory struct {
	ID       string
	Aliases  []string `json:",omitempty"`
	Summary  string   `json:",omitempty"`
	Severity Severity `json:",omitzero"`
	// Doubt says why a match may be false, and Kind what it is if no vulnerability.
	Doubt, Kind string `json:",omitempty"`

	Ranges   [][]Event `json:",omitempty"` // each in the order of its versions
	Versions []string  `json:",omitempty"` // those that no range covers
}

// Event is a point in a range. One of its fields is set.
type Event struct {
	Introduced   string `json:"introduced,omitempty"`
	Fixed        string `json:"fixed,omitempty"`
	LastAffected string `json:"last_affected,omitempty"`
	Limit        string `json:"limit,omitempty"`
}

func (e Event) version() string { return cmp.Or(e.Introduced, e.Fixed, e.LastAffected, e.Limit) }

// affects applies OSV's rule: a version is listed, or lies in any one range.
func (a *Advisory) affects(order *ecosystem.Order, version string) bool {
	return slices.ContainsFunc(a.Ranges, func(events []Event) bool { return inRange(order, events, version) }) ||
		slices.ContainsFunc(a.Versions, func(listed string) bool { return order.Compare(listed, version) == 0 })
}

func inRange(order *ecosystem.Order, events []Event, version string) bool {
	var affected, limited, belowLimit bool
	for _, e := range events {
		switch {
		case e.Limit != "":
			limited, belowLimit = true, belowLimit || e.Limit == "*" || order.Compare(version, e.Limit) < 0
		case e.Introduced == "0", e.Introduced != "" && order.Compare(version, e.Introduced) >= 0:
			affected = true
		case e.Fixed != "" && order.Compare(version, e.Fixed) >= 0, e.LastAffected != "" && order.Compare(version, e.LastAffected) > 0:
			affected = false
		}
	}
	return affected && (!limited || belowLimit)
}

func sortEvents(order *ecosystem.Order, events []Event) {
	flag := func(set bool) int {
		if set {
			return 1
		}
		return 0
	}
	slices.SortStableFunc(events, func(a, b Event) int {
		return cmp.Or(flag(b.Introduced == "0")-flag(a.Introduced == "0"), order.Compare(a.version(), b.version()))
	})
}

// Vulnerability is the records that are aliases of each other, taken together.
type Vulnerability struct {
	ID          string
	Aliases     []string
	Summary     string
	Severity    Severity
	Doubt, Kind string
	Fixed       string // the lowest later version that none of the records affects, or ""
}

// Match returns the vulnerabilities that a version has, among its package's advisories.
func Match(order *ecosystem.Order, advisories []Advisory, version string) (found []Vulnerability) {
	for _, group := range Groups(advisories) {
		if group = slices.DeleteFunc(group, func(a Advisory) bool { return !a.affects(order, version) }); len(group) > 0 {
			found = append(found, merge(order, group, version))
		}
	}
	return found
}

// Groups gathers the advisories that share an id or an alias, directly or through others.
func Groups(advisories []Advisory) (groups [][]Advisory) {
	leaders := map[string]string{}
	var leader func(string) string
	leader = func(id string) string {
		if next, ok := leaders[id]; ok && next != id {
			leaders[id] = leader(next)
			return leaders[id]
		}
		return id
	}
	for _, a := range advisories {
		for _, alias := range a.Aliases {
			from, to := leader(alias), leader(a.ID)
			leaders[from] = to
		}
	}
	places := map[string]int{}
	for _, a := range advisories {
		i, known := places[leader(a.ID)]
		if !known {
			i, groups = len(groups), append(groups, nil)
			places[leader(a.ID)] = i
		}
		groups[i] = append(groups[i], a)
	}
	return groups
}

func merge(order *ecosystem.Order, group []Advisory, version string) Vulnerability {
	// A sure record speaks first, and a doubtful one only where there is no other.
	slices.SortFunc(group, func(a, b Advisory) int { return cmp.Or(cmp.Compare(a.Doubt, b.Doubt), cmp.Compare(a.ID, b.ID)) })
	v := Vulnerability{ID: group[0].ID, Doubt: group[0].Doubt, Kind: group[0].Kind}
	for _, a := range group {
		v.Aliases, v.Summary = append(append(v.Aliases, a.ID), a.Aliases...), cmp.Or(v.Summary, a.Summary)
		if a.Severity.above(v.Severity) {
			v.Severity = a.Severity
		}
	}
	slices.Sort(v.Aliases)
	v.Aliases = slices.DeleteFunc(slices.Compact(v.Aliases), func(id string) bool { return id == v.ID })
	v.Fixed = lowestFix(order, slices.DeleteFunc(group, func(a Advisory) bool { return a.Doubt != v.Doubt }), version)
	return v
}

func lowestFix(order *ecosystem.Order, group []Advisory, version string) (lowest string) {
	for _, a := range group {
		for _, e := range slices.Concat(a.Ranges...) {
			still := func(a Advisory) bool { return a.affects(order, e.Fixed) }
			if e.Fixed != "" && order.Compare(e.Fixed, version) > 0 && (lowest == "" || order.Compare(e.Fixed, lowest) < 0) && !slices.ContainsFunc(group, still) {
				lowest = e.Fixed
			}
		}
	}
	return lowest
}
