package refs

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"glovebox/internal/workspace"
)

// KindFile is a file on this machine. Its location is its real, absolute path.
const KindFile = "file"

// ErrCredentials marks a file that no ref opens. A ref reaches past the workspace, so
// without this rule a hash in a report would hand an agent the host's keys.
var ErrCredentials = errors.New("it holds credentials")

// File is the sighting of a file at its real, absolute path.
func File(ref, path string) Sighting {
	return Sighting{Ref: ref, Kind: KindFile, Location: path, Name: filepath.Base(path)}
}

func openFile(_ context.Context, path string) (io.ReadCloser, int64, error) {
	f, err := workspace.OpenAny(path)
	if err != nil {
		return nil, 0, err
	}
	info, err := f.Stat()
	if err == nil && HoldsCredentials(workspace.PathOf(f), f) {
		err = fmt.Errorf("%q: %w", path, ErrCredentials)
	}
	if err != nil {
		f.Close()
		return nil, 0, err
	}
	return f, info.Size(), nil
}

// HoldsCredentials judges a file by its path and the start of its content. A program
// never counts, so that one cannot hide under such a name.
func HoldsCredentials(path string, content io.ReaderAt) bool {
	head := make([]byte, 8<<10)
	n, _ := content.ReadAt(head, 0) // a short read leaves less to judge by, which is fine
	head = head[:n]
	if bytes.HasPrefix(head, []byte("\x7fELF")) || bytes.HasPrefix(head, []byte("#!")) {
		return false
	}
	return credentialPath(path) || !bytes.Contains(head, []byte{0}) &&
		(bytes.Contains(head, []byte("PRIVATE KEY-----")) || bytes.Contains(head, []byte("PRIVATE KEY BLOCK-----")) ||
			bytes.HasPrefix(head, []byte("PuTTY-User-Key-File")) || bytes.HasPrefix(head, []byte("root:$")))
}

func credentialPath(path string) bool {
	name := strings.TrimRight(filepath.Base(path), "-~")
	names := []string{"shadow", "gshadow", "opasswd", ".netrc", ".pgpass", ".my.cnf", ".git-credentials", ".npmrc",
		".pypirc", ".env", ".htpasswd", ".vault-token", "credentials"}
	endings := []string{".key", ".p12", ".pfx", ".jks", ".keytab", ".kdbx", "/.kube/config", "/.docker/config.json",
		"/glovebox/config.toml", "/glovebox.db"}
	return slices.Contains(names, name) || strings.HasPrefix(name, ".env.") || strings.Contains(path, "/.gnupg/") ||
		slices.ContainsFunc(endings, func(ending string) bool { return strings.HasSuffix(path, ending) })
}
