package vault

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"time"
)

// OtherLinks returns how many names the subject still has, and the paths of those that a
// short search finds. It looks outward from the folder near, no further than the folder top.
func (s *Subject) OtherLinks(ctx context.Context, near, top string) (count int, paths []string) {
	info, err := s.Stat()
	if err != nil {
		return 0, nil
	}
	ctx, cancel := context.WithTimeout(ctx, 3*time.Second)
	defer cancel()
	count = int(stat(info).Nlink)
	for dir, searched := near, ""; len(paths) < count && dir != searched && searched != top; dir, searched = filepath.Dir(dir), dir {
		// What cannot be read cannot be searched, and count still tells that more exist.
		_ = filepath.WalkDir(dir, func(path string, d fs.DirEntry, _ error) error {
			if ctx.Err() != nil || len(paths) == count || d == nil {
				return fs.SkipAll
			}
			found, err := d.Info()
			switch {
			case err != nil:
			case d.IsDir() && (path == searched || stat(found).Dev != stat(info).Dev):
				return fs.SkipDir
			case os.SameFile(found, info):
				paths = append(paths, path)
			}
			return nil
		})
	}
	return count, paths
}
