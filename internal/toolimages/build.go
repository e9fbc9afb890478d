package toolimages

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"slices"
	"strings"

	"glovebox/images"
	"glovebox/internal/hint"
	"glovebox/internal/workspace"
	"glovebox/sandbox"
)

const (
	importedBase = "localhost/glovebox-base:latest"
	maxArchive   = 512 << 20
)

// Recipe is what the operator chooses about a build.
type Recipe struct {
	Base    string // an image, or a tar of a root file system
	Network string
	Extras  []Extra
	Log     func(image, line string)
}

// Extra is a program's release archive, by path or URL.
type Extra struct{ Program, Source, SHA256 string }

// Build builds images one after another. The extras are checked before anything is built.
func Build(ctx context.Context, box *sandbox.Sandbox, chosen []images.Image, r Recipe) error {
	archives := map[string][]byte{}
	for _, extra := range r.Extras {
		if !slices.ContainsFunc(chosen, func(i images.Image) bool { return slices.Contains(i.Extras, extra.Program) }) {
			return hint.Errorf("build the java image too", "%s goes in none of the chosen images", extra.Program)
		}
		var err error
		if archives[extra.Program], err = extra.fetch(ctx); err != nil {
			return err
		}
	}
	base, err := r.base(ctx, box)
	if err != nil {
		return err
	}
	for _, image := range chosen {
		if err := r.build(ctx, box, image, base, archives); err != nil {
			return err
		}
	}
	return nil
}

func (r Recipe) base(ctx context.Context, box *sandbox.Sandbox) (string, error) {
	looksLikeFile := strings.HasPrefix(r.Base, "/") || strings.HasPrefix(r.Base, ".") || strings.Contains(r.Base, ".tar")
	if info, err := os.Stat(r.Base); !looksLikeFile && (err != nil || info.IsDir()) {
		return cmp.Or(r.Base, images.DefaultBase), nil
	}
	root, err := workspace.OpenAny(r.Base)
	if err != nil {
		return "", err
	}
	defer root.Close()
	if err := box.ImportRoot(ctx, importedBase, root); err != nil {
		return "", hint.Errorf(cmp.Or(hint.From(err), "give a tar of a Debian root, such as mmdebstrap writes"), "import the base: %w", err)
	}
	return importedBase, nil
}

func (r Recipe) build(ctx context.Context, box *sandbox.Sandbox, image images.Image, base string, archives map[string][]byte) error {
	file := func(name string, data []byte) sandbox.File {
		return sandbox.File{Path: name, Mode: 0o644, Size: int64(len(data)), Data: bytes.NewReader(data)}
	}
	files := []sandbox.File{file("Dockerfile", image.Dockerfile()), {Path: "extras", Mode: fs.ModeDir | 0o755}}
	var extras, log []string
	for _, program := range image.Extras {
		if archive, ok := archives[program]; ok {
			files, extras = append(files, file("extras/"+program, archive)), append(extras, program)
		}
	}
	err := box.Build(ctx, sandbox.Build{
		Name: image.Ref(), Files: files, Network: r.Network,
		Args:   map[string]string{"BASE": base},
		Labels: map[string]string{images.ExtrasLabel: strings.Join(extras, ",")},
		Log: func(line string) {
			const kept = 4
			log = append(log[max(len(log)-kept+1, 0):], fmt.Sprintf("%.200s", line))
			r.Log(image.Name, line)
		},
	})
	if err == nil || hint.From(err) != "" {
		return err
	}
	return hint.Errorf("with no registry, pass a root from mmdebstrap as --base; if the steps cannot reach Debian's mirror, pass --network host",
		"build %s: %w; the log ends: %s", image.Name, err, strings.Join(log, " | "))
}

func (e Extra) fetch(ctx context.Context) ([]byte, error) {
	fields := append(strings.Fields(strings.ToLower(e.SHA256)), "") // as sha256sum prints it, the name follows
	want, err := hex.DecodeString(strings.TrimPrefix(fields[0], "sha256:"))
	if err != nil || len(want) != sha256.Size || e.Source == "" {
		return nil, hint.Errorf(fmt.Sprintf("pass --%s FILE_OR_URL and --%[1]s-sha256 with the 64 hex digits that its makers publish", e.Program),
			"%s needs both an archive and its SHA-256", e.Program)
	}
	source, err := e.open(ctx)
	if err != nil {
		return nil, hint.Errorf("check the path or URL", "get %s: %w", e.Program, err)
	}
	defer source.Close()
	archive, err := io.ReadAll(io.LimitReader(source, maxArchive+1))
	if err == nil && len(archive) > maxArchive {
		err = fmt.Errorf("it is larger than %d MiB", maxArchive>>20)
	}
	if err != nil {
		return nil, hint.Errorf("check the path or URL", "get %s: %w", e.Program, err)
	}
	if got := sha256.Sum256(archive); !bytes.Equal(got[:], want) {
		return nil, hint.Errorf("get the archive and its hash from its makers again; nothing was built", "the SHA-256 of the %s archive is %x, not %x", e.Program, got, want)
	}
	return archive, nil
}

func (e Extra) open(ctx context.Context) (io.ReadCloser, error) {
	if !strings.HasPrefix(e.Source, "https://") && !strings.HasPrefix(e.Source, "http://") {
		return workspace.OpenAny(e.Source)
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, e.Source, nil)
	if err != nil {
		return nil, err
	}
	reply, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	if reply.StatusCode != http.StatusOK {
		reply.Body.Close()
		return nil, fmt.Errorf("the server answered %s", reply.Status)
	}
	return reply.Body, nil
}
