package osv

import (
	"archive/zip"
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"os"
	"syscall"
	"time"

	"glovebox/engines/internal/cache"
	"glovebox/engines/sca/internal/ecosystem"
)

// layout changes when an index made by an earlier release would be read wrongly.
const layout = 1

// Source is an export, and where its index is kept.
type Source struct {
	Ecosystem string
	Export    string // the zip file
	Index     string
}

// Info describes an export.
type Info struct {
	Date       time.Time // of its newest record
	Advisories int
	Unreadable int // records

	Stamp string // of the file that was indexed
}

// Lookup returns the advisories of the packages that have these keys. It indexes the export
// first if the index is missing, outdated or damaged.
func (s Source) Lookup(ctx context.Context, keys []string) (Info, map[string][]Advisory, error) {
	if info, found, err := s.query(ctx, keys); err == nil || ctx.Err() != nil {
		return info, found, err
	}
	unlock, err := cache.Lock(ctx, s.Index)
	if err != nil {
		return Info{}, nil, err
	}
	defer unlock()
	if info, found, err := s.query(ctx, keys); err == nil { // another process was quicker
		return info, found, nil
	}
	if err := s.build(ctx); err != nil {
		return Info{}, nil, err
	}
	return s.query(ctx, keys)
}

// stampOf survives a rename, so an export can be indexed before it is put in its place.
func (s Source) stampOf(info os.FileInfo) string {
	return fmt.Sprint(layout, s.Ecosystem, info.Size(), info.ModTime().UnixNano(), info.Sys().(*syscall.Stat_t).Ino)
}

func (s Source) query(ctx context.Context, keys []string) (info Info, found map[string][]Advisory, err error) {
	export, err := os.Stat(s.Export)
	if err != nil {
		return info, nil, err
	}
	db, err := cache.Open(s.Index, "mode=ro&immutable=1") // it is replaced, and never changed
	if err != nil {
		return info, nil, err
	}
	defer db.Close()
	var about []byte
	if err := db.QueryRowContext(ctx, "SELECT info FROM about").Scan(&about); err != nil {
		return info, nil, err
	}
	if json.Unmarshal(about, &info) != nil || info.Stamp != s.stampOf(export) {
		return info, nil, errors.New("the export changed while it was read")
	}
	wanted, _ := json.Marshal(keys) // strings do not fail
	found = map[string][]Advisory{}
	return info, found, cache.Rows(ctx, db, func(row *sql.Rows) error {
		var key string
		var body []byte
		var sum uint32
		var a Advisory
		if err := row.Scan(&key, &body, &sum); err != nil {
			return err
		}
		if crc32.ChecksumIEEE(body) != sum || json.Unmarshal(body, &a) != nil {
			return errors.New("the index is damaged")
		}
		found[key] = append(found[key], a)
		return nil
	}, "SELECT package, body, sum FROM advisories WHERE package IN (SELECT value FROM json_each(?))", string(wanted))
}

// build makes the index beside its place, and moves it there when it is whole.
func (s Source) build(ctx context.Context) error {
	draft := s.Index + ".new"
	defer cache.Remove(draft) //nolint:errcheck // the next build removes it too
	if err := cache.Remove(draft); err != nil {
		return err
	}
	db, err := cache.Open(draft, "_pragma=journal_mode(off)")
	if err != nil {
		return err
	}
	defer db.Close()
	tx, err := db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer tx.Rollback() //nolint:errcheck // it fails after a commit
	if err := s.fill(ctx, tx); err != nil {
		return err
	}
	if err := tx.Commit(); err != nil {
		return err
	}
	return os.Rename(draft, s.Index)
}

func (s Source) fill(ctx context.Context, tx *sql.Tx) error {
	f, err := os.Open(s.Export)
	if err != nil {
		return err
	}
	defer f.Close()
	stat, err := f.Stat()
	if err != nil {
		return err
	}
	export, err := zip.NewReader(f, stat.Size())
	if err != nil {
		return err
	}
	if _, err := tx.ExecContext(ctx, "CREATE TABLE about (info); CREATE TABLE advisories (package TEXT, body BLOB, sum INTEGER)"); err != nil {
		return err
	}
	insert, err := tx.PrepareContext(ctx, "INSERT INTO advisories VALUES (?, ?, ?)")
	if err != nil {
		return err
	}
	defer insert.Close()
	info, err := s.read(export, func(key string, a Advisory) error {
		body, _ := json.Marshal(a) // it is plain data
		_, err := insert.ExecContext(ctx, key, body, crc32.ChecksumIEEE(body))
		return err
	})
	if err != nil {
		return err
	}
	if info.Stamp = s.stampOf(stat); info.Date.IsZero() {
		info.Date = stat.ModTime()
	}
	about, _ := json.Marshal(info)
	_, err = tx.ExecContext(ctx, "CREATE INDEX by_package ON advisories (package); INSERT INTO about VALUES (?)", about)
	return err
}

// read goes through an export one record at a time.
func (s Source) read(export *zip.Reader, add func(key string, a Advisory) error) (info Info, err error) {
	order, now := ecosystem.OrderOf(s.Ecosystem), time.Now()
	for _, entry := range entriesOf(export) {
		r, err := readRecord(entry)
		if errors.Is(err, errBadRecord) {
			info.Unreadable++
			continue
		} else if err != nil {
			return info, err
		}
		ours := 0
		for _, about := range r.Affected {
			if about.ecosystem() == s.Ecosystem && r.Withdrawn == "" {
				ours = 1
				if err := add(ecosystem.Key(s.Ecosystem, about.Package.Name), r.advisory(order, about)); err != nil {
					return info, err
				}
			}
		}
		if info.Advisories += ours; r.date(now).After(info.Date) {
			info.Date = r.date(now)
		}
	}
	if info.Advisories == 0 {
		return info, fmt.Errorf("it holds no advisory for %s", s.Ecosystem)
	}
	return info, nil
}
