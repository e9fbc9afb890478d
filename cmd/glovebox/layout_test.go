package main

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

// layers are the folders from the top down. Imports never point up.
var layers = []string{
	"cmd",
	"internal/cli",
	"internal/server",
	"internal/tools",
	"internal",
	"engines",
	"containment",
	"sandbox",
	"images",
}

// owners are the only folders that may import these libraries.
var owners = map[string][]string{
	"github.com/mark3labs/mcp-go":      {"internal/server"},
	"github.com/spf13/cobra":           {"internal/cli"},
	"github.com/docker/docker":         {"sandbox", "internal/testenv"},
	"github.com/containerd/containerd": {"sandbox", "internal/testenv"},
	"glovebox/internal/testenv":        {"internal/testenv"},
}

func TestImportsPointDown(t *testing.T) {
	out, err := exec.Command("go", "list", "-f", "{{.ImportPath}} {{join .Imports \" \"}}", "glovebox/...").Output()
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(out)) {
		fields := strings.Fields(line)
		from := strings.TrimPrefix(fields[0], "glovebox/")
		if layerOf(from) < 0 {
			t.Errorf("%s is in no layer", from)
		}
		for _, imported := range fields[1:] {
			if to, ours := strings.CutPrefix(imported, "glovebox/"); ours && layerOf(to) < layerOf(from) {
				t.Errorf("%s imports %s, which is above it", from, to)
			}
			for library, folders := range owners {
				if within(library, imported) && !slices.ContainsFunc(folders, func(f string) bool { return within(f, from) }) {
					t.Errorf("%s imports %s, which belongs to %v", from, imported, folders)
				}
			}
		}
	}
}

func layerOf(pkg string) int {
	return slices.IndexFunc(layers, func(folder string) bool { return within(folder, pkg) })
}

func within(folder, pkg string) bool { return pkg == folder || strings.HasPrefix(pkg, folder+"/") }
