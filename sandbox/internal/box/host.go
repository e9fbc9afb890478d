package box

import (
	"archive/tar"
	"bytes"
	"crypto/sha256"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"

	"glovebox/sandbox/internal/wire"
)

// HostLayout is how this machine's system directories appear in the host image.
type HostLayout struct {
	Links  map[string]string
	Mounts []wire.Mount
}

// Host looks at this machine. Of /etc it takes only what programs need in order to start.
func Host() HostLayout {
	h := HostLayout{Links: map[string]string{}}
	for _, dir := range []string{"/usr", "/bin", "/sbin", "/lib", "/lib64"} {
		if target, err := os.Readlink(dir); err == nil && dir != "/usr" {
			h.Links[dir] = target
		} else if _, err := os.Stat(dir); err == nil {
			h.Mounts = append(h.Mounts, wire.Mount{Source: dir, Target: dir})
		}
	}
	java, _ := filepath.Glob("/etc/java*") // the pattern is well formed
	for _, path := range append(java, "/etc/ld.so.cache", "/etc/alternatives") {
		if _, err := os.Stat(path); err == nil {
			h.Mounts = append(h.Mounts, wire.Mount{Source: path, Target: path})
		}
	}
	return h
}

// HostImage returns the name of the host image, and the image in the format of `docker
// save`. The name follows from the content.
var HostImage = sync.OnceValues(func() (name string, archive []byte) {
	layer := tarOf(wire.EtcFiles(wire.Nobody), Host().Links)
	config := fmt.Sprintf(`{"architecture":%q,"os":"linux","config":{},"rootfs":{"type":"layers","diff_ids":["sha256:%x"]}}`,
		runtime.GOARCH, sha256.Sum256(layer))
	sum := sha256.Sum256([]byte(config))
	name = fmt.Sprintf("localhost/glovebox-host:%x", sum[:6])
	return name, tarOf(map[string]string{
		"layer.tar":     string(layer),
		"config.json":   config,
		"manifest.json": fmt.Sprintf(`[{"Config":"config.json","RepoTags":[%q],"Layers":["layer.tar"]}]`, name),
	}, nil)
})

// tarOf writes to memory, which cannot fail.
func tarOf(files, links map[string]string) []byte {
	var b bytes.Buffer
	w := tar.NewWriter(&b)
	if _, ok := files["/etc/passwd"]; ok {
		_ = w.WriteHeader(&tar.Header{Name: "etc/", Typeflag: tar.TypeDir, Mode: 0o755})
	}
	for _, name := range slices.Sorted(maps.Keys(files)) {
		_ = w.WriteHeader(&tar.Header{Name: strings.TrimPrefix(name, "/"), Mode: 0o644, Size: int64(len(files[name]))})
		_, _ = w.Write([]byte(files[name]))
	}
	for _, name := range slices.Sorted(maps.Keys(links)) {
		_ = w.WriteHeader(&tar.Header{Name: strings.TrimPrefix(name, "/"), Typeflag: tar.TypeSymlink, Linkname: links[name], Mode: 0o777})
	}
	_ = w.Close()
	return b.Bytes()
}
