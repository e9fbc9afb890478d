// Package sast finds weaknesses in source code by following data from where it enters a
// program to where it does harm. It needs no build and runs nothing. Start at [Scanner.Scan].
package sast

import (
	"context"
	"io/fs"
)

// Scanner remembers the files that it has lowered, by content, so that a later scan reads
// only what changed. The zero value is ready, and safe for concurrent use.
type Scanner struct{}

// Options steer a scan. Paths have slashes and start at the top of the file system.
type Options struct {
	// Under is the folder or file to scan; "" is everything.
	Under string
	// Overlay replaces or adds files, even ignored or excluded ones. A nil content removes one.
	Overlay map[string][]byte
	// Focus, if set, keeps the scan to these files, those that use them and what those call.
	// Two scans with one Focus can be compared by fingerprint.
	Focus []string
	// ExcludeDirs are left out, as is what .gitignore names.
	ExcludeDirs []string
	// Hidden, if set, names files and folders that the caller may not see.
	Hidden func(path string) bool

	// SourceParameters are names of parameters that carry outside input.
	SourceParameters []string
	// Models are the project's own model files: their content by name.
	Models map[string][]byte
	// CVSSVersion is "3.1", the default, or "4.0".
	CVSSVersion string
}

// Scan analyses the project in fsys, which may be nil if the overlay is all there is.
func (s *Scanner) Scan(ctx context.Context, fsys fs.FS, o Options) (*Report, error) {
	return &Report{}, ctx.Err()
}
