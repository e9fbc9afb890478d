package detonate

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"maps"
	"path"
	"slices"
	"strings"
	"unicode"

	"glovebox/engines/detonate/analysis"
	"glovebox/engines/detonate/internal/api"
	"glovebox/engines/internal/advice"
	"glovebox/sandbox"
)

// ErrNoLookup marks a server that will not search by hash.
var ErrNoLookup = errors.New("the server does not search by hash")

// Sample is a file that is fit to upload. No other bytes than those that were hashed are sent.
type Sample struct {
	Name   string // as the server is told it
	SHA256 string
	Size   int64

	data     io.ReaderAt
	password string
}

// Submission is what an upload made.
type Submission struct {
	Tasks []analysis.Task
	// Left is what the server says of the parts that it made no task for.
	Left []string
	// Recovered is set if the reply was lost, and the tasks were then found by their hash.
	Recovered bool
}

// Prepare checks and hashes a file. The password is an archive's, for the server to open it with.
func (c *Client) Prepare(file sandbox.Input, password string) (Sample, error) {
	switch {
	case file.Size == 0:
		return Sample{}, advice.Errorf("check that the copy of the sample is whole", "%q is empty", file.Name)
	case file.Size > c.options.MaxUpload:
		return Sample{}, advice.Errorf("raise max_upload_mb in [detonate], if the server takes more", "%q has %d bytes; the limit is %d MiB", file.Name, file.Size, c.options.MaxUpload>>20)
	case !fitsOption(password):
		return Sample{}, advice.Errorf("open the archive with triage, and detonate the member by its ref",
			"the server cannot be given a password that holds a comma or a control character, or is over 256 bytes")
	}
	sum := sha256.New()
	if _, err := io.Copy(sum, io.NewSectionReader(file.Data, 0, file.Size)); err != nil {
		return Sample{}, err
	}
	return Sample{Name: uploadName(file.Name), SHA256: hex.EncodeToString(sum.Sum(nil)), Size: file.Size, data: file.Data, password: password}, nil
}

// uploadName keeps the ending, which the server chooses how to run the file by.
func uploadName(name string) string {
	const longest = 100
	plain := []rune(strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune(".- ", r) {
			return r
		}
		return '_'
	}, path.Base(strings.ReplaceAll(name, `\`, "/"))))
	return cmp.Or(strings.Trim(string(plain[max(len(plain)-longest, 0):]), ". "), "sample")
}

// Lookup returns the server's tasks that make an upload needless: for the sample, or for each
// of its members, the newest with a report, or else the newest under way.
func (c *Client) Lookup(ctx context.Context, s Sample) ([]analysis.Task, error) {
	c.options.Progress("looking the hash up")
	reply, err := c.step(ctx, api.Request{Op: api.Search, SHA256: s.SHA256})
	if f, ok := errors.AsType[*failure](err); ok && f.declined {
		return nil, errors.Join(ErrNoLookup, err)
	}
	if err != nil {
		return nil, err
	}
	worth := map[analysis.State]int{analysis.Reported: 2, analysis.Running: 1, analysis.Pending: 1}
	best := map[string]analysis.Task{}
	for _, t := range reply.Tasks {
		if old, ok := best[t.SHA256]; !ok || cmp.Or(cmp.Compare(worth[t.State], worth[old.State]), byID(t, old)) > 0 {
			best[t.SHA256] = t
		}
	}
	// A member whose every run failed stays in, so that its siblings' reports do not speak for it.
	tasks := slices.SortedFunc(maps.Values(best), byID)
	if !slices.ContainsFunc(tasks, func(t analysis.Task) bool { return t.State != analysis.Failed }) {
		return nil, nil
	}
	return tasks, nil
}

func byID(a, b analysis.Task) int {
	return cmp.Or(cmp.Compare(len(a.ID), len(b.ID)), cmp.Compare(a.ID, b.ID))
}

// Upload sends the sample, and never sends again what may have arrived. If the caller knows
// the sample to be new to the server, a lost reply is made up for by a search for its hash.
func (c *Client) Upload(ctx context.Context, s Sample, isNew bool) (Submission, error) {
	c.options.Progress("uploading")
	reply, err := c.step(ctx, api.Request{Op: api.Upload, SHA256: s.SHA256, Size: s.Size, Name: s.Name, Password: s.password,
		Route: c.options.Route, Seconds: int(c.options.RunTime.Seconds())}, sandbox.Input{Name: api.SampleFile, Data: s.data, Size: s.Size})
	if f, ok := errors.AsType[*failure](err); !ok || !f.unsure {
		return Submission{Tasks: reply.Tasks, Left: reply.Notes}, err
	}
	if isNew {
		if tasks, _ := c.Lookup(ctx, s); len(tasks) > 0 {
			return Submission{Tasks: tasks, Recovered: true}, nil
		}
	}
	return Submission{}, advice.Errorf("call again in a minute without force: the hash is looked up before anything is sent",
		"the upload may have arrived, so it was not repeated: %w", err)
}
