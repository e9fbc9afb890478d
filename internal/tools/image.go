package tools

import (
	"context"
	"slices"

	"glovebox/images"
	"glovebox/internal/call"
	"glovebox/internal/policy"
	"glovebox/internal/toolimages"
	"glovebox/internal/workspace"
	"glovebox/sandbox"
)

// Images is what the image tools return.
type Images struct {
	Backend string              `json:"backend"`
	Images  []toolimages.Status `json:"images"`
	// Others are the images of an archive that are not in the catalogue.
	Others []string `json:"others,omitempty"`
}

// ImageBuildInput is what [BuildImages] takes.
type ImageBuildInput struct {
	Names      []string `json:"names,omitempty"`
	Base       string   `json:"base,omitempty"`
	Network    string   `json:"network,omitempty"`
	Jadx       string   `json:"jadx,omitempty"`
	JadxSHA256 string   `json:"jadx_sha256,omitempty"`
	CFR        string   `json:"cfr,omitempty"`
	CFRSHA256  string   `json:"cfr_sha256,omitempty"`
}

// ImageArchiveInput is what [ExportImages] and [ImportImages] take.
type ImageArchiveInput struct {
	File  string   `json:"file"`
	Names []string `json:"names,omitempty"`
}

// The operator's tools for images.
var (
	ListImages   = imageTool("image_list", policy.ReadOnly, listImages)
	BuildImages  = imageTool("image_build", policy.Destructive, buildImages)
	ExportImages = imageTool("image_export", policy.Additive, exportImages)
	ImportImages = imageTool("image_import", policy.Destructive, importImages)
)

func imageTool[In any](name string, effect policy.Effect, run func(context.Context, *call.Call, *sandbox.Sandbox, In) (Images, error)) *call.Tool[In, Images] {
	return &call.Tool[In, Images]{Name: name, Traits: policy.Traits{Effect: effect},
		Run: func(ctx context.Context, c *call.Call, in In) (Images, error) {
			box, err := c.Sandboxes.Default(ctx)
			if err != nil {
				return Images{}, err
			}
			out, err := run(ctx, c, box, in)
			out.Backend, _ = box.Backend()
			return out, err
		}}
}

func listImages(ctx context.Context, _ *call.Call, box *sandbox.Sandbox, _ struct{}) (out Images, err error) {
	out.Images, err = toolimages.List(ctx, box, images.All())
	return out, err
}

func buildImages(ctx context.Context, c *call.Call, box *sandbox.Sandbox, in ImageBuildInput) (out Images, err error) {
	chosen, err := toolimages.Choose(in.Names)
	if err != nil {
		return out, err
	}
	extras := []toolimages.Extra{{Program: "jadx", Source: in.Jadx, SHA256: in.JadxSHA256}, {Program: "cfr", Source: in.CFR, SHA256: in.CFRSHA256}}
	err = toolimages.Build(ctx, box, chosen, toolimages.Recipe{
		Base: in.Base, Network: in.Network,
		Extras: slices.DeleteFunc(extras, func(e toolimages.Extra) bool { return e.Source == "" && e.SHA256 == "" }),
		Log:    func(image, line string) { c.Emit(image + ": " + line) },
	})
	if err == nil {
		out.Images, err = toolimages.List(ctx, box, chosen)
	}
	return out, err
}

func exportImages(ctx context.Context, _ *call.Call, box *sandbox.Sandbox, in ImageArchiveInput) (out Images, err error) {
	out.Images, err = toolimages.Export(ctx, box, in.Names, in.File)
	return out, err
}

func importImages(ctx context.Context, _ *call.Call, box *sandbox.Sandbox, in ImageArchiveInput) (out Images, err error) {
	archive, err := workspace.OpenAny(in.File)
	if err != nil {
		return out, err
	}
	defer archive.Close()
	if out.Others, err = box.Import(ctx, archive); err != nil {
		return out, err
	}
	var ours []images.Image
	for _, image := range images.All() {
		if i := slices.Index(out.Others, image.Ref()); i >= 0 {
			ours, out.Others = append(ours, image), slices.Delete(out.Others, i, i+1)
		}
	}
	out.Images, err = toolimages.List(ctx, box, ours)
	return out, err
}
