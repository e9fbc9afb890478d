package sca

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"glovebox/engines/internal/advice"
	"glovebox/engines/internal/cache"
	"glovebox/engines/sca/internal/ecosystem"
	"glovebox/engines/sca/internal/osv"
)

const exportName = "all.zip"

var errNoData = errors.New("there are no advisories")

// Store is a folder of OSV's exports, each at <Ecosystem>/all.zip. They are read in place.
type Store struct {
	Dir      string // absolute
	CacheDir string // for their indexes
}

// Database describes one ecosystem's advisories.
type Database struct {
	Ecosystem  string    `json:"ecosystem"`
	Date       time.Time `json:"date" help:"Of its newest record."`
	Advisories int       `json:"advisories"`
	Unreadable int       `json:"unreadable,omitempty" help:"Records that could not be read."`
	Path       string    `json:"path"`
}

// Missing is an ecosystem that there is no usable data for.
type Missing struct {
	Ecosystem string `json:"ecosystem"`
	Reason    string `json:"reason"`
}

// Ecosystems returns OSV's names for the ecosystems that people name, or all for none.
func Ecosystems(names ...string) ([]string, error) {
	if len(names) == 0 {
		return ecosystem.All(), nil
	}
	var known []string
	for _, name := range names {
		switch one := ecosystem.Named(name); {
		case one == "":
			return nil, advice.Errorf("use any of "+strings.Join(ecosystem.All(), ", "), "unknown ecosystem %.40q", name)
		case !slices.Contains(known, one):
			known = append(known, one)
		}
	}
	return known, nil
}

// Status describes every ecosystem's data.
func (s Store) Status(ctx context.Context) (have []Database, lack []Missing) {
	for _, name := range ecosystem.All() {
		if db, _, err := s.lookup(ctx, name, nil); err != nil {
			lack = append(lack, Missing{name, err.Error()})
		} else {
			have = append(have, db)
		}
	}
	return have, lack
}

func (s Store) lookup(ctx context.Context, name string, keys []string) (Database, map[string][]osv.Advisory, error) {
	export := findExport(s.Dir, name)
	if export == "" {
		return Database{}, nil, fmt.Errorf("%w in %s", errNoData, s.Dir)
	}
	info, found, err := s.source(name, export).Lookup(ctx, keys)
	if err != nil {
		return Database{}, nil, fmt.Errorf("%s cannot be used: %w", export, err)
	}
	return Database{name, info.Date.UTC().Truncate(time.Second), info.Advisories, info.Unreadable, export}, found, nil
}

func (s Store) source(name, export string) osv.Source {
	return osv.Source{Ecosystem: name, Export: export, Index: cache.Path(s.CacheDir, export)}
}

// findExport also knows the two layouts of osv-scanner's cache. It returns "" if there is none.
func findExport(dir, name string) string {
	for _, under := range []string{"", "osv-scalibr", "osv-scanner"} {
		export := filepath.Join(dir, under, name, exportName)
		if info, err := os.Stat(export); err == nil && info.Mode().IsRegular() {
			return export
		}
	}
	return ""
}
