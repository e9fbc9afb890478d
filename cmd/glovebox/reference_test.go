package main

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"glovebox/internal/tools"
)

// TestReference keeps docs/reference.md equal to what the code says of itself.
func TestReference(t *testing.T) {
	var page strings.Builder
	page.WriteString("# Reference\n\nGenerated from the code by `make generate`.\n\n## Tools\n\n" +
		"Every tool also takes `cursor` and `case`: see [MCP](mcp.md). Parameters in bold are required.\n")
	for _, tool := range tools.All() {
		about, input := tool.Describe(), tool.InputSchema()
		fmt.Fprintf(&page, "\n### %s\n\n%s\n\nToolsets: %s. Role: %s.\n\n| Parameter | Type | Meaning |\n|---|---|---|\n",
			about.Name, about.Description, strings.Join(about.Traits.Sets, ", "), about.Traits.Needs())
		for _, p := range input.Properties[:len(input.Properties)-2] {
			name, kind := "`"+p.Name+"`", p.Schema.Type
			if slices.Contains(input.Required, p.Name) {
				name = "**" + name + "**"
			}
			if p.Schema.Enum != nil {
				kind = "`" + strings.Join(p.Schema.Enum, "`, `") + "`"
			}
			fmt.Fprintf(&page, "| %s | %s | %s |\n", name, kind, strings.ReplaceAll(p.Schema.Description, "|", `\|`))
		}
	}
	page.WriteString("\n## Resources\n\n| URI | Holds |\n|---|---|\n")
	for _, r := range tools.Resources() {
		fmt.Fprintf(&page, "| `%s` | %s |\n", r.URI, r.Description)
	}
	page.WriteString("\n## Prompts\n\n| Name | Arguments | For |\n|---|---|---|\n")
	for _, p := range tools.Prompts() {
		var names []string
		for _, a := range p.Arguments {
			names = append(names, "`"+a.Name+"`")
		}
		fmt.Fprintf(&page, "| `%s` | %s | %s |\n", p.Name, strings.Join(names, ", "), p.Description)
	}
	page.WriteString("\n## Commands\n")
	writeHelp(&page, newSite(t), nil)
	golden(t, "../../docs/reference.md", []byte(page.String()))
}

// writeHelp adds a command's help, and that of the commands which the help lists.
func writeHelp(page *strings.Builder, s *site, path []string) {
	help, _, _ := strings.Cut(string(s.run(append(slices.Clip(path), "--help")...)), "\nGlobal Flags:")
	help = regexp.MustCompile(`(?m)^ +-h, --help .*\n|^Use "glovebox.*\n`).ReplaceAllString(help, "")
	fmt.Fprintf(page, "\n### %s\n\n```text\n%s\n```\n", strings.Join(append([]string{"glovebox"}, path...), " "),
		strings.TrimSpace(strings.TrimSuffix(strings.TrimSpace(help), "Flags:")))
	_, listing, _ := strings.Cut(help, "[command]\n")
	for _, m := range regexp.MustCompile(`(?m)^  ([a-z]+) +[A-Z]`).FindAllStringSubmatch(listing, -1) {
		if m[1] != "help" && m[1] != "completion" {
			writeHelp(page, s, append(slices.Clip(path), m[1]))
		}
	}
}
