package cli

import (
	"strings"

	"github.com/spf13/cobra"

	"glovebox/images"
	"glovebox/internal/call"
	"glovebox/internal/tools"
)

func (a *app) imageCommand() *cobra.Command {
	plain := view[tools.Images]{Text: drawImages}
	return parent("image", "Build the tool images, and carry them to other machines",
		&cobra.Command{
			Use:   "list",
			Short: "Show which tool images the sandbox has",
			Args:  arity(0, 0),
			RunE: func(cmd *cobra.Command, _ []string) error {
				return perform(cmd.Context(), a, tools.ListImages, struct{}{}, plain)
			},
		},
		a.imageBuildCommand(),
		&cobra.Command{
			Use:   "export FILE [NAME...]",
			Short: "Write the named images, or all that are built, to a new archive",
			Args:  arity(1, -1),
			RunE: func(cmd *cobra.Command, args []string) error {
				return perform(cmd.Context(), a, tools.ExportImages, tools.ImageArchiveInput{File: args[0], Names: args[1:]}, plain)
			},
		},
		&cobra.Command{
			Use:   "import FILE",
			Short: "Load an archive of images into Docker or containerd",
			Args:  arity(1, 1),
			RunE: func(cmd *cobra.Command, args []string) error {
				return perform(cmd.Context(), a, tools.ImportImages, tools.ImageArchiveInput{File: args[0]}, plain)
			},
		})
}

func (a *app) imageBuildCommand() *cobra.Command {
	var in tools.ImageBuildInput
	var quiet bool
	cmd := &cobra.Command{
		Use:   "build [NAME...]",
		Short: "Build the named images, or all, with Docker",
		Example: `  glovebox image build binutils radare2
  glovebox image build java --base debian.tar --cfr cfr.jar --cfr-sha256 HASH`,
		RunE: func(cmd *cobra.Command, args []string) error {
			in.Names = args
			return perform(cmd.Context(), a, tools.BuildImages, in, view[tools.Images]{Text: drawImages, Request: func(r *call.Request) {
				if !quiet {
					r.OnItem = func(line any) { (&page{w: a.stderr}).Line("%s", line) }
				}
			}})
		},
	}
	f := cmd.Flags()
	f.StringVar(&in.Base, "base", images.DefaultBase, "the Debian `IMAGE` to build on, or a tar of a root from mmdebstrap")
	f.StringVar(&in.Network, "network", "", "the Docker `NETWORK` that the build installs packages through, such as host")
	f.StringVar(&in.Jadx, "jadx", "", "add jadx to the java image from its release zip, a `FILE` or URL")
	f.StringVar(&in.JadxSHA256, "jadx-sha256", "", "that zip's `HASH`")
	f.StringVar(&in.CFR, "cfr", "", "add cfr to the java image from its jar, a `FILE` or URL")
	f.StringVar(&in.CFRSHA256, "cfr-sha256", "", "that jar's `HASH`")
	f.BoolVarP(&quiet, "quiet", "q", false, "do not show the build's log")
	return cmd
}

func drawImages(p *page, list tools.Images) {
	rows := [][]string{{"NAME", "IN " + strings.ToUpper(list.Backend), "PROGRAMS"}}
	for _, image := range list.Images {
		state := "no"
		if image.Present {
			state = image.Ref
		}
		rows = append(rows, []string{image.Name, state, strings.Join(image.Programs, " ")})
	}
	for _, ref := range list.Others {
		rows = append(rows, []string{"-", ref})
	}
	p.Table("", rows)
}
