package index

import (
	"context"
	"crypto/sha256"
	"fmt"
	"path"
	"strings"
	"time"

	"glovebox/engines/internal/sources"
	"glovebox/engines/search/internal/chunk"
	"glovebox/engines/search/internal/words"
)

// file is what the index knows of one.
type file struct{ path, stamp, sum, reason string }

// change is a file that may differ from what the index has.
type change struct {
	found sources.File
	old   file

	file
	rows []row // none if its text is as it was
}

// row is a chunk whose Doc and Body have been turned into terms.
type row struct {
	chunk.Chunk
	key, name, place, summary string
}

// stampOf has the time of the last change too, which `cp -p` and `touch` cannot set back.
func stampOf(f sources.File) string {
	return fmt.Sprint(f.Size, f.ModTime.UnixNano(), f.Changed.UnixNano())
}

func (c *change) prepare(ctx context.Context, read func(sources.File) (string, error)) {
	const coarsestClock = 2 * time.Second // of a file system
	c.path = c.found.Path
	// A file this new could change again and keep its stamp, so it is read once more next time.
	if time.Since(c.found.Changed).Abs() > coarsestClock {
		c.stamp = stampOf(c.found)
	}
	text, err := read(c.found)
	if err != nil {
		c.reason = err.Error()
		return
	}
	if c.sum = fmt.Sprintf("%.12x", sha256.Sum256([]byte(text))); c.sum == c.old.sum {
		return
	}
	module := strings.TrimSuffix(c.path, path.Ext(c.path))
	for _, piece := range chunk.Split(ctx, c.path, text) {
		dot := strings.LastIndex(piece.Symbol, ".")
		name := piece.Symbol[dot+1:]
		r := row{Chunk: piece, key: words.Key(name), name: words.Terms(name), place: words.Terms(module + " " + piece.Symbol[:dot+1])}
		summary, rest := firstParagraph(piece.Doc)
		r.summary, r.Doc, r.Body = words.Terms(summary), words.Terms(rest), words.Terms(piece.Body)
		c.rows = append(c.rows, r)
	}
}

// firstParagraph ends at a line with nothing but a comment's marks, or after three lines.
func firstParagraph(doc string) (first, rest string) {
	end, lines := 0, 0
	for line := range strings.Lines(doc) {
		blank := strings.Trim(line, " \t\r\n/*#!\"'") == ""
		if blank && lines > 0 || lines == 3 {
			break
		}
		if end += len(line); !blank {
			lines++
		}
	}
	return doc[:end], doc[end:]
}
