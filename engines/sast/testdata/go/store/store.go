package store

import (
	"database/sql"
	"errors"
	"regexp"
)

var word = regexp.MustCompile(`^\w+$`)

type Store struct{ db *sql.DB }

func (s *Store) Find(name string) {
	s.db.Query("SELECT a FROM t WHERE b = '" + name + "'") // want 89
}

func (s *Store) FindBound(name string) { s.db.Query("SELECT a FROM t WHERE b = ?", name) }

func Echo(s string) string { return s }

func Fixed(string) string { return "uptime" }

func Validate(s string) error {
	if !word.MatchString(s) {
		return errors.New("not a word")
	}
	return nil
}
