// Glovebox is a sandbox-first MCP server and CLI for incident response.
package main

import (
	"os"

	"glovebox/engines/triage"
	"glovebox/internal/cli"
)

func main() {
	triage.RunWorker()
	os.Exit(cli.Main())
}
