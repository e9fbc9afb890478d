package cli

import (
	"runtime"

	"github.com/spf13/cobra"

	"glovebox/internal/version"
)

type build struct {
	Version  string `json:"version"`
	Go       string `json:"go"`
	Platform string `json:"platform"`
}

func (a *app) versionCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "version",
		Short: "Print the version",
		Args:  arity(0, 0),
		RunE: func(*cobra.Command, []string) error {
			return show(a, build{version.Number, runtime.Version(), runtime.GOOS + "/" + runtime.GOARCH},
				func(p *page, b build) { p.Line("glovebox %s (%s, %s)", b.Version, b.Go, b.Platform) })
		},
	}
}
