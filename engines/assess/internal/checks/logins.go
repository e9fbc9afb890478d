package checks

import (
	"bytes"
	"cmp"
	"database/sql"
	"encoding/binary"
	"errors"
	"io"
	"net/netip"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"glovebox/engines/assess/report"
	"glovebox/engines/sigma"
)

// login is one attempt to log in from the network.
type login struct {
	failures     int // that this record stands for; 0 if it succeeded
	user, source string
	path         string
	line         int
	time         time.Time
}

var logins = Check{
	Name: "logins", Title: "Logins after guessing, from new places, or by services",
	Advice: "Ask the account's owner. If it was not them, lock the account and block the address (glovebox contain).",
	Run: func(p *Pass) {
		const guesses, window = 10, 24 * time.Hour
		attempts := p.loggedAttempts()
		if len(attempts) == 0 { // the records tell of the same logins
			attempts = p.recordedAttempts()
		}
		// Of one moment's attempts the failures go first: the journal is read backwards.
		slices.SortStableFunc(attempts, func(a, b login) int { return cmp.Or(a.time.Compare(b.time), b.failures-a.failures) })
		failures, lastFailure, reported := map[string]int{}, map[string]time.Time{}, map[string]bool{}
		for _, l := range attempts {
			if l.time.Sub(lastFailure[l.source]) > window {
				failures[l.source] = 0
			}
			if l.failures > 0 {
				failures[l.source] += l.failures
				lastFailure[l.source] = l.time
				continue
			}
			severity, attack, summary := p.judgeLogin(l, failures[l.source] >= guesses)
			if key := summary + l.user + l.source; summary != "" && !reported[key] {
				reported[key] = true
				p.add(severity, attack, summary).shows("%s from %s, after %d failures", l.user, l.source, failures[l.source]).
					keyed(key).logged(l.path, l.line).when(l.time).Peers = []string{l.source}
			}
			failures[l.source] = 0
		}
	},
}

func (p *Pass) judgeLogin(l login, guessed bool) (severity report.Severity, attack, summary string) {
	account, _ := p.Account(l.user)
	address, _ := netip.ParseAddr(l.source)
	_, listed := p.Indicators.Address(address)
	switch newSource := p.fact("login_source", l.user+" from "+l.source, ""); {
	case listed:
		return critical, "T1078", "Someone logged in from a listed address"
	case guessed:
		return high, "T1110", "A login succeeded after many failures"
	case account.Service() && !oneOf(l.user, "git", "postgres", "backup", "borg", "jenkins", "nagios"):
		return medium, "T1078", "A service account logged in"
	case newSource:
		return low, "T1021.004", "A login came from a new place"
	}
	return "", "", ""
}

const maxAttempts = 500_000

// Only passwords count as guesses: an agent offers its keys one after another.
var sshAttempt = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?:message repeated (\d+) times: \[ )?(Accepted \S+|Failed (?:password|keyboard\S+)) for (?:invalid user )?(.*) from (\S+) port \d+`)
})

func (p *Pass) loggedAttempts() (attempts []login) {
	var current string
	h := &sigma.Hunt{Since: p.Since, Message: func(program, message string, line int, at time.Time) {
		if !strings.HasPrefix(program, "sshd") || !strings.Contains(message, " for ") {
			return
		}
		if m := sshAttempt().FindStringSubmatch(message); m != nil && len(attempts) < maxAttempts {
			failures, _ := strconv.Atoi(cmp.Or(m[1], "1"))
			if strings.HasPrefix(m[2], "Accepted") {
				failures = 0
			}
			attempts = append(attempts, login{failures, strings.Clone(m[3]), strings.Clone(m[4]), current, line, at})
		} else if m != nil {
			p.Unseen(errors.New("there are too many login attempts to follow; narrow the time with --since"))
		}
	}}
	files := p.glob("/var/log/auth.log*", "/var/log/secure*")
	for _, current = range files {
		p.hunt(h, current)
	}
	if current = journalPath; len(files) == 0 {
		p.huntJournal(h)
	}
	return attempts
}

func (p *Pass) recordedAttempts() (attempts []login) {
	for _, name := range p.glob("/var/log/wtmp", "/var/log/wtmp.1", "/var/log/btmp", "/var/log/btmp.1") {
		failures := strings.Count(name, "/btmp")
		p.eachRecord(name, func(number int, r utmp) {
			const userProcess = 7
			if r.host != "" && (failures > 0 || r.kind == userProcess) && !r.time.Before(p.Since) && len(attempts) < maxAttempts {
				attempts = append(attempts, login{failures, r.user, r.host, name, number, r.time})
			}
		})
	}
	for _, name := range p.glob("/var/lib/wtmpdb/wtmp.db", "/var/log/wtmp.db") {
		p.Unseen(p.Copy(name, func(path string) error {
			found, err := readWtmpDB(path, name, p.Since)
			attempts = append(attempts, found...)
			return err
		}))
	}
	return attempts
}

// utmp is one record of wtmp or btmp.
type utmp struct {
	kind       int
	user, host string
	time       time.Time
	zeroed     bool
}

// eachRecord reads the 384-byte records of amd64, and reports whether a partial one is left over.
func (p *Pass) eachRecord(name string, each func(number int, r utmp)) (partial bool) {
	f, err := p.Open(name)
	if err != nil {
		p.Unseen(err)
		return false
	}
	defer f.Close()
	size, timeAt := 384, 340
	if info, err := f.Stat(); err == nil && info.Size()%384 != 0 && info.Size()%400 == 0 { // arm64 has 64-bit times
		size, timeAt = 400, 344
	}
	text := func(b []byte) string { return string(bytes.TrimRight(b, "\x00")) }
	raw := make([]byte, size)
	for number := 1; ; number++ {
		if _, err := io.ReadFull(f, raw); err != nil {
			return errors.Is(err, io.ErrUnexpectedEOF)
		}
		each(number, utmp{int(raw[0]), text(raw[44:76]), text(raw[76:332]), time.Unix(int64(binary.LittleEndian.Uint32(raw[timeAt:])), 0), text(raw) == ""})
	}
}

func readWtmpDB(path, name string, since time.Time) (attempts []login, err error) {
	db, err := sql.Open("sqlite", path)
	if err != nil {
		return nil, err
	}
	defer db.Close()
	// A view of that name could run for ever.
	if err := db.QueryRow("SELECT 1 FROM sqlite_schema WHERE name = 'wtmp' AND type = 'table'").Scan(new(int)); errors.Is(err, sql.ErrNoRows) {
		return nil, nil
	}
	rows, err := db.Query("SELECT ID, User, RemoteHost, Login FROM wtmp WHERE RemoteHost <> '' AND Type = 3 AND Login >= ? LIMIT ?", max(since.Unix(), 0)*1e6, maxAttempts)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	for rows.Next() {
		l, microseconds := login{path: name}, int64(0)
		if err := rows.Scan(&l.line, &l.user, &l.source, &microseconds); err != nil {
			return attempts, err
		}
		l.time = time.UnixMicro(microseconds)
		attempts = append(attempts, l)
	}
	return attempts, rows.Err()
}
