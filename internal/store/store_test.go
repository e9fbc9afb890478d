package store

import (
	"bytes"
	"database/sql"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"testing/fstest"
)

func TestRivalsOpenANewDatabaseAtOnce(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "odd ?#% name")
	var wg sync.WaitGroup
	for range 8 {
		wg.Go(func() {
			db, err := Open(t.Context(), dir)
			if err != nil {
				t.Error(err)
				return
			}
			db.Close()
		})
	}
	wg.Wait()
	for path, want := range map[string]os.FileMode{dir: 0o700, filepath.Join(dir, FileName): 0o600} {
		if info, err := os.Stat(path); err != nil || info.Mode().Perm() != want {
			t.Errorf("%s: %v, %v; want mode %v", path, info, err, want)
		}
	}
}

func TestANewerDatabaseIsRefusedUntouched(t *testing.T) {
	dir := t.TempDir()
	db, err := Open(t.Context(), dir)
	if err != nil {
		t.Fatal(err)
	}
	if _, err := db.Exec("PRAGMA user_version = 9999"); err != nil {
		t.Fatal(err)
	}
	db.Close()
	before, _ := os.ReadFile(filepath.Join(dir, FileName))
	_, err = Open(t.Context(), dir)
	after, _ := os.ReadFile(filepath.Join(dir, FileName))
	if err == nil || !strings.Contains(err.Error(), "newer Glovebox") || !bytes.Equal(before, after) {
		t.Errorf("got %v; unchanged: %v", err, bytes.Equal(before, after))
	}
}

func TestMigrationsKeepDataAndFailWhole(t *testing.T) {
	db, err := sql.Open("sqlite", filepath.Join(t.TempDir(), "x.db"))
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	files := fstest.MapFS{}
	for _, step := range []struct {
		name, script string
		ok           bool
	}{
		{"0001", "CREATE TABLE t (a); INSERT INTO t VALUES (7);", true},
		{"0002", "DELETE FROM t; nonsense;", false},
		{"0002", "ALTER TABLE t ADD b DEFAULT 1;", true},
	} {
		files["migrations/"+step.name+".sql"] = &fstest.MapFile{Data: []byte(step.script)}
		if err := migrate(t.Context(), db, files); (err == nil) != step.ok {
			t.Fatalf("%q: %v", step.script, err)
		}
	}
	var sum int
	if err := db.QueryRow("SELECT a + b FROM t").Scan(&sum); err != nil || sum != 8 {
		t.Errorf("got %d, %v", sum, err)
	}
}
