// Glovebox is a sandbox-first MCP server and CLI for incident response.
package main

import (
	"os"

	"glovebox/internal/cli"
)

func main() {
	os.Exit(cli.Main())
}
