package tools

import (
	"context"
	"io"
	"path/filepath"

	"glovebox/engines/search"
	"glovebox/internal/call"
	"glovebox/internal/policy"
	"glovebox/internal/refs"
)

// SearchInput is one query.
type SearchInput struct {
	Query      string `json:"query" help:"A name, such as Session.close, or a few words on what the code does. Plain text: nothing in it is an operator."`
	TargetPath string `json:"target_path,omitempty" help:"A folder or a file to search. By default, the workspace."`
	Mode       string `json:"mode,omitempty" enum:"full,skeleton,compact" help:"full (the default) gives the code, skeleton its signatures, and compact one line a result."`
	TopK       int    `json:"top_k,omitempty" min:"1" max:"100" help:"How many results to give; 5 by default."`
}

// SearchCode finds definitions and passages by name or by description.
var SearchCode = &call.Tool[SearchInput, search.Report]{
	Name:  "mcp_search_code",
	Title: "Search the code",
	Description: "Finds the functions, methods and classes that best match a name or a description, in Python, JavaScript, TypeScript, Go, " +
		"Rust, Java, C and C++, and passages of other text. Definitions rank above uses and tests. It always sees the files as they are now.",
	Traits:    policy.Traits{Sets: []string{policy.Code}, Effect: policy.ReadOnly},
	Untrusted: true,
	Run:       searchCode,
}

func searchCode(ctx context.Context, c *call.Call, in SearchInput) (search.Report, error) {
	tree, err := openCodeTree(c, in.TargetPath)
	if err != nil {
		return search.Report{}, err
	}
	defer tree.Close()
	r, err := search.Tree{
		FS: tree.FS(), ID: tree.real, CacheDir: filepath.Join(c.Config.CacheDir, "search"),
		ExcludeDirs: c.Settings("exclude_dirs").ExcludeDirs, Hidden: tree.hidden,
		Secret: func(name string, content io.ReaderAt) bool {
			return refs.HoldsCredentials(filepath.Join(tree.real, name), content)
		},
		Progress: func(done, total int) {
			c.Progress(call.Progress{Done: int64(done), Total: int64(total), Message: "indexing"})
		},
	}.Search(ctx, search.Query{Text: in.Query, Under: tree.under, Mode: search.Mode(in.Mode), Most: in.TopK})
	for i := range r.Results {
		r.Results[i].Path = tree.shown(r.Results[i].Path)
	}
	for i := range r.Skipped {
		r.Skipped[i].Path = tree.shown(r.Skipped[i].Path)
	}
	if len(r.Skipped) > 0 {
		c.Incomplete("files_skipped", "files that were not searched: %d, such as %s (%s); have .gitignore or exclude_dirs name those that do not matter",
			len(r.Skipped), r.Skipped[0].Path, r.Skipped[0].Reason)
	}
	return r, err
}
