package packages

import (
	"bufio"
	"encoding/base64"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	rpmdb "github.com/knqyf263/go-rpmdb/pkg"
	_ "modernc.org/sqlite" // go-rpmdb leaves the choice of driver to us
)

func (db *DB) eachLine(name string, each func(line string)) error {
	f, err := db.host.Open(name)
	if err != nil {
		return err
	}
	defer f.Close()
	lines := bufio.NewScanner(f)
	lines.Buffer(nil, 1<<20)
	for lines.Scan() {
		each(lines.Text())
	}
	return lines.Err()
}

// diversion moves every package's file but one's to another name.
type diversion struct{ to, except string }

func (db *DB) loadDpkg() error {
	const info = "/var/lib/dpkg/info/"
	names, err := db.host.Names(info)
	if err != nil {
		return err
	}
	diversions, triple := map[string]diversion{}, []string(nil)
	errs := []error{db.eachLine("/var/lib/dpkg/diversions", func(line string) {
		if triple = append(triple, line); len(triple) == 3 {
			diversions[triple[0]], triple = diversion{triple[1], triple[2]}, nil
		}
	})}
	add := func(path string, f File) {
		if d, diverted := diversions[path]; diverted && d.except != f.Package {
			path = d.to
		}
		db.add(path, f)
	}
	for _, name := range names {
		pkg, _, _ := strings.Cut(name[:max(strings.LastIndexByte(name, '.'), 0)], ":")
		switch {
		case strings.HasSuffix(name, ".list"):
			errs = append(errs, db.eachLine(info+name, func(path string) { add(path, File{Package: pkg}) }))
		case strings.HasSuffix(name, ".md5sums"):
			errs = append(errs, db.eachLine(info+name, func(line string) {
				sum, path, _ := strings.Cut(line, "  ")
				add("/"+strings.TrimPrefix(path, "./"), File{Package: pkg, digest: fromHex(sum)})
			}))
		}
	}
	errs = append(errs, db.loadConffiles(add))
	for _, err := range errs {
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

func (db *DB) loadConffiles(add func(string, File)) error {
	var pkg, field string
	return db.eachLine("/var/lib/dpkg/status", func(line string) {
		if !strings.HasPrefix(line, " ") {
			var value string
			if field, value, _ = strings.Cut(line, ":"); field == "Package" {
				pkg = strings.TrimSpace(value)
			}
		} else if f := strings.Fields(line); field == "Conffiles" && len(f) > 1 {
			add(f[0], File{Package: pkg, Config: true, digest: fromHex(f[1])})
		}
	})
}

func (db *DB) loadAPK() error {
	var pkg, dir, path string
	return db.eachLine("/lib/apk/db/installed", func(line string) {
		switch key, value, _ := strings.Cut(line, ":"); key {
		case "P":
			pkg = value
		case "F":
			dir = value
		case "R":
			path = "/" + dir + "/" + value
			db.add(path, File{Package: pkg})
		case "Z": // Q1 is SHA-1 and Q2 is SHA-256, in base64
			sum, _ := base64.StdEncoding.DecodeString(value[min(len(value), 2):])
			db.add(path, File{Package: pkg, Config: strings.HasPrefix(path, "/etc/"), digest: string(sum)})
		}
	})
}

func (db *DB) loadRPM() (err error) {
	for _, dir := range []string{"/usr/lib/sysimage/rpm/", "/var/lib/rpm/"} {
		for _, name := range []string{"rpmdb.sqlite", "Packages.db", "Packages"} {
			if err = db.host.Copy(dir+name, db.readRPM); !errors.Is(err, fs.ErrNotExist) {
				return err
			}
		}
	}
	return err
}

func (db *DB) readRPM(path string) (err error) {
	defer func() { // the database is the host's to forge
		if p := recover(); p != nil {
			err = fmt.Errorf("it is damaged: %v", p)
		}
	}()
	rpm, err := rpmdb.Open(path)
	if err != nil {
		return err
	}
	defer rpm.Close()
	installed, err := rpm.ListPackages()
	for _, pkg := range installed {
		files, filesErr := pkg.InstalledFiles()
		err = errors.Join(err, filesErr)
		for _, f := range files {
			const config = 1 // RPMFILE_CONFIG
			db.add(f.Path, File{Package: pkg.Name, Config: f.Flags&config != 0, digest: fromHex(f.Digest)})
		}
	}
	return err
}
