// Package install adds Glovebox to an MCP client's configuration.
package install

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/renameio/v2"
	"github.com/tailscale/hujson"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"glovebox/internal/hint"
)

// Client is an MCP client, and where it lists its servers.
type Client struct {
	Name    string
	File    string
	section string
}

// Server is the entry that starts Glovebox.
type Server struct {
	Type    string   `json:"type"`
	Command string   `json:"command"`
	Args    []string `json:"args"`
}

// Names lists the clients that [Find] knows.
func Names() []string { return []string{"claude", "claude-code", "cursor", "vscode"} }

// Find returns the named client's place in the user's own settings. A file in the
// workspace would do for some, but the workspace is what is being investigated.
func Find(name, home, configDir string) (Client, error) {
	clients := []Client{
		{"claude", filepath.Join(configDir, "Claude", "claude_desktop_config.json"), "mcpServers"},
		{"claude-code", filepath.Join(home, ".claude.json"), "mcpServers"},
		{"cursor", filepath.Join(home, ".cursor", "mcp.json"), "mcpServers"},
		{"vscode", filepath.Join(configDir, "Code", "User", "mcp.json"), "servers"},
	}
	i := slices.IndexFunc(clients, func(c Client) bool { return strings.EqualFold(c.Name, name) })
	if i < 0 {
		return Client{}, hint.Wrap(fmt.Errorf("unknown client %q", name), "use one of "+strings.Join(Names(), ", "))
	}
	return clients[i], nil
}

// Snippet returns a configuration that holds only s.
func (c Client) Snippet(s Server) ([]byte, error) {
	doc, err := json.MarshalIndent(map[string]map[string]Server{c.section: {"glovebox": s}}, "", "  ")
	return append(doc, '\n'), err
}

// Write sets s in the client's file and leaves the rest of it, comments too, as it was.
// If that changes an existing file, the old content is kept in the backup that it names.
func (c Client) Write(s Server) (backup string, err error) {
	file := c.File
	if target, err := filepath.EvalSymlinks(file); err == nil {
		file = target // dotfile managers link these
	}
	old, err := os.ReadFile(file)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", err
	}
	merged, err := c.merge(old, s)
	if err != nil {
		return "", hint.Errorf("correct the file, or run without --write and add the entry yourself; nothing was changed",
			"%s is not a configuration that can be extended: %w", file, err)
	}
	if bytes.Equal(merged, old) {
		return "", nil
	}
	if err := os.MkdirAll(filepath.Dir(file), 0o700); err != nil {
		return "", err
	}
	if len(old) > 0 {
		if backup, err = keep(file, old); err != nil {
			return "", fmt.Errorf("back up %s: %w", file, err)
		}
	}
	return backup, renameio.WriteFile(file, merged, 0o600)
}

// keep saves content beside file, under a name that overwrites no earlier backup.
func keep(file string, content []byte) (string, error) {
	f, err := os.CreateTemp(filepath.Dir(file), filepath.Base(file)+".*.bak")
	if err != nil {
		return "", err
	}
	_, err = f.Write(content)
	return f.Name(), errors.Join(err, f.Sync(), f.Close())
}

func (c Client) merge(old []byte, s Server) ([]byte, error) {
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), old)
	if err != nil {
		return nil, err
	}
	if len(bytes.TrimSpace(text)) == 0 {
		return c.Snippet(s)
	}
	doc, err := hujson.Parse(text)
	if err != nil {
		return nil, err
	}
	if doc.Value.Kind() != '{' {
		return nil, errors.New("it is not a JSON object")
	}
	entry, err := json.Marshal(s)
	if err != nil {
		return nil, err
	}
	const add = `[{"op": "add", "path": %q, "value": %s}]`
	patch := fmt.Appendf(nil, add, "/"+c.section+"/glovebox", entry)
	switch section := doc.Find("/" + c.section); {
	case section == nil:
		patch = fmt.Appendf(nil, add, "/"+c.section, fmt.Appendf(nil, `{"glovebox": %s}`, entry))
	case section.Value.Kind() != '{':
		return nil, fmt.Errorf("%s is not an object", c.section)
	case holds(section.Find("/glovebox"), entry):
		return old, nil
	}
	if err := doc.Patch(patch); err != nil {
		return nil, err
	}
	return doc.Pack(), nil
}

func holds(v *hujson.Value, compact []byte) bool {
	if v == nil {
		return false
	}
	clone := v.Clone()
	clone.Minimize()
	return bytes.Equal(clone.Pack(), compact)
}
