package osv

import (
	"cmp"
	"slices"
	"strings"

	cvss20 "github.com/pandatix/go-cvss/20"
	cvss30 "github.com/pandatix/go-cvss/30"
	cvss31 "github.com/pandatix/go-cvss/31"
	cvss40 "github.com/pandatix/go-cvss/40"
)

// Severity is how grave a record says that it is. The zero value is unknown.
type Severity struct {
	Level  string  `json:",omitempty"`
	Score  float64 `json:",omitempty"`
	Vector string  `json:",omitempty"`
}

// Rank orders levels. It is -1 for an unknown one.
func Rank(level string) int {
	return slices.Index([]string{"info", "low", "medium", "high", "critical"}, level)
}

func (s Severity) above(other Severity) bool {
	return cmp.Or(Rank(s.Level)-Rank(other.Level), cmp.Compare(s.Score, other.Score)) > 0
}

// labelled reads a database's own word for a severity.
func labelled(word string) Severity {
	if level := strings.Replace(strings.ToLower(word), "moderate", "medium", 1); Rank(level) >= 0 {
		return Severity{Level: level}
	}
	return Severity{}
}

// scored reads a CVSS vector of any version.
func scored(vector string) Severity {
	s := Severity{Vector: vector}
	if v, err := cvss31.ParseVector(vector); err == nil {
		s.Score = v.BaseScore()
	} else if v, err := cvss40.ParseVector(vector); err == nil {
		s.Score = v.Score()
	} else if v, err := cvss30.ParseVector(vector); err == nil {
		s.Score = v.BaseScore()
	} else if v, err := cvss20.ParseVector(vector); err == nil {
		s.Score = v.BaseScore()
	} else {
		return Severity{}
	}
	rating, _ := cvss31.Rating(s.Score) // which is in range
	s.Level = cmp.Or(labelled(rating).Level, "info")
	return s
}
