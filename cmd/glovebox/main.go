// Glovebox is a sandbox-first MCP server and CLI for incident response.
package main

import (
	"os"

	"glovebox/engines/detonate"
	"glovebox/engines/triage"
	"glovebox/internal/cli"
	"glovebox/sandbox"
)

func main() {
	triage.RunWorker()
	sandbox.Init()
	detonate.RunClient()
	os.Exit(cli.Main())
}
