package gitrepo

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"
	"syscall"
	"time"

	"github.com/aymanbagabas/go-udiff"
	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/object"
	"github.com/go-git/go-git/v5/plumbing/storer"

	"glovebox/engines/internal/sources"
)

// Diff returns a unified diff from HEAD to the working file, by its path from the top. Line
// ends are not compared.
func (r *Repo) Diff(top *os.Root, name string) (string, error) {
	labels := [2]string{"a/" + name, "b/" + name}
	before, beforeErr := r.AtHead(name)
	after, afterErr := working(top, name)
	for i, err := range []error{beforeErr, afterErr} {
		if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.EISDIR) || errors.Is(err, syscall.ENOTDIR) {
			labels[i] = "/dev/null"
		} else if err != nil {
			return "", err
		}
	}
	oldText, newText := sources.Decode(withLF(before)), sources.Decode(withLF(after))
	if max(len(before), len(after)) > sources.MaxSize || strings.ContainsRune(oldText+newText, 0) {
		if bytes.Equal(before, after) {
			return "", nil
		}
		return fmt.Sprintf("Binary or large files %s and %s differ\n", labels[0], labels[1]), nil
	}
	return udiff.Unified(labels[0], labels[1], oldText, newText), nil
}

// Commit is one commit in brief.
type Commit struct {
	Hash    string    `json:"hash"`
	Author  string    `json:"author"`
	Time    time.Time `json:"time"`
	Subject string    `json:"subject"`
}

// Log returns up to limit commits from HEAD back, the newest first.
func (r *Repo) Log(limit int) (commits []Commit, err error) {
	ref, err := storer.ResolveReference(r.storage, plumbing.HEAD)
	if errors.Is(err, plumbing.ErrReferenceNotFound) {
		return nil, nil
	}
	var c *object.Commit
	if err == nil {
		c, err = object.GetCommit(r.storage, ref.Hash())
	}
	if err != nil {
		return nil, r.damaged(err)
	}
	// A shallow clone lacks the parents of its oldest commits.
	shallow, _ := r.storage.Shallow()
	var absent []plumbing.Hash
	for _, hash := range shallow {
		if oldest, err := object.GetCommit(r.storage, hash); err == nil {
			absent = append(absent, oldest.ParentHashes...)
		}
	}
	for history := object.NewCommitIterCTime(c, nil, absent); len(commits) < limit; {
		if c, err = history.Next(); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return commits, r.damaged(err)
		}
		subject, _, _ := strings.Cut(c.Message, "\n")
		when := time.Unix(min(max(c.Author.When.Unix(), 0), 1<<37), 0).UTC() // JSON has four digits for the year
		commits = append(commits, Commit{c.Hash.String(), fmt.Sprintf("%.200s", c.Author.Name), when, fmt.Sprintf("%.500s", subject)})
	}
	return commits, nil
}
