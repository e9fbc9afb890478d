package manifest

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"path"
	"runtime/debug"
	"slices"
	"strings"

	"glovebox/engines/sca/internal/ecosystem"
)

var errNoProgram = errors.New("it is neither a manifest that Glovebox reads nor a Go program")

// What Go's linker puts around a program's version, and around its list of modules.
const (
	buildHeader  = "\xff Go buildinf:"
	modulesStart = "0w\xaf\f\x92t\b\x02A\xe1\xc1\a\xe6\xd6\x18\xe6" + "path\t"
	modulesEnd   = "\xf92C1\x86\x18 r\x00\x82B\x10A\x16\xd8\xf2"
)

// mayBeProgram takes names such as server, server.exe and server-1.2-linux.
func mayBeProgram(name string) bool {
	ending := strings.ToLower(path.Ext(name))
	return slices.Contains([]string{"", ".exe", ".bin", ".elf", ".so", ".dll", ".out", ".test", ".linux", ".amd64", ".arm64"}, ending) ||
		len(ending) > 1 && ending[1] >= '0' && ending[1] <= '9'
}

// program reads the modules that a Go program was built from. It searches the bytes for the
// linker's marks instead of using debug/buildinfo: the file may be a sample, and no parser
// of executables may meet one in this process.
func (r *reader) program(name string) error {
	content, err := r.fsys.Open(name)
	if err != nil {
		return err
	}
	defer content.Close()
	magic := make([]byte, 4)
	_, _ = io.ReadFull(content, magic) // a shorter file matches nothing
	if !slices.ContainsFunc([]string{"\x7fELF", "MZ", "\xcf\xfa\xed\xfe", "\xca\xfe\xba\xbe"}, func(m string) bool { return bytes.HasPrefix(magic, []byte(m)) }) {
		return errNoProgram
	}
	release, modules, err := findBuild(content)
	if err != nil {
		return err
	}
	if release == "" && modules == "" {
		return errNoProgram
	}
	build, err := debug.ParseBuildInfo(modules)
	if err != nil {
		return fmt.Errorf("its list of modules is damaged: %w", err)
	}
	f := &file{reader: r, format: format{ecosystem: ecosystem.Go}, path: name, scope: path.Dir(name)}
	f.add(Dependency{Name: stdlib, Version: goRelease(release)})
	for _, m := range append(build.Deps, &build.Main) {
		m = cmp.Or(m.Replace, m)
		f.add(Dependency{Name: m.Path, Version: strings.TrimPrefix(m.Version, "v"), local: !strings.HasPrefix(m.Version, "v")})
	}
	r.Files = append(r.Files, name)
	return nil
}

// findBuild slides a window over a program. Its overlap is the longest list that is read.
func findBuild(content io.Reader) (release, modules string, err error) {
	const window, overlap = 4 << 20, 1 << 20
	in := bufio.NewReaderSize(content, window)
	for release == "" || modules == "" {
		data, err := in.Peek(window)
		release = cmp.Or(release, releaseIn(data))
		if _, rest, ok := bytes.Cut(data, []byte(modulesStart)); ok && modules == "" {
			if list, _, ok := bytes.Cut(rest, []byte(modulesEnd)); ok && bytes.HasSuffix(list, []byte("\n")) && bytes.IndexByte(list, 0) < 0 {
				modules = "path\t" + string(list)
			}
		}
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return "", "", err
		}
		_, _ = in.Discard(window - overlap) // they are in the buffer
	}
	return release, modules, nil
}

// releaseIn finds the version that follows the header since Go 1.18.
func releaseIn(data []byte) string {
	const inline, padding, longest = 2, 32 - len(buildHeader), 200
	for found := true; found; {
		if _, data, found = bytes.Cut(data, []byte(buildHeader)); len(data) <= padding || data[1]&inline == 0 {
			continue
		}
		size, n := binary.Uvarint(data[padding:])
		if text := data[padding+max(n, 0):]; size < longest && int(size) <= len(text) && bytes.HasPrefix(text[:size], []byte("go1")) {
			return string(text[:size])
		}
	}
	return ""
}
