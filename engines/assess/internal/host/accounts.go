package host

import (
	"path"
	"strconv"
	"strings"
)

// Account is one line of /etc/passwd.
type Account struct {
	Name, Password, Home, Shell string
	UID, GID, Line              int
}

// Service reports whether the account belongs to a program, not to a person or to root.
func (a Account) Service() bool { return a.UID > 0 && a.UID < 1000 || a.UID == 65534 }

// CanLogIn reports whether its shell is a real one.
func (a Account) CanLogIn() bool {
	switch path.Base(a.Shell) {
	case "nologin", "false", "true", "sync", "shutdown", "halt", "null", "git-shell":
		return false
	}
	return true
}

func (h *Host) readAccounts() (accounts []Account, err error) {
	text, err := h.Read("/etc/passwd")
	for i, line := range strings.Split(text, "\n") {
		f := strings.Split(strings.TrimSpace(line), ":")
		if len(f) < 7 || strings.HasPrefix(f[0], "#") {
			continue
		}
		if uid, err := strconv.Atoi(strings.TrimSpace(f[2])); err == nil {
			gid, _ := strconv.Atoi(f[3])
			accounts = append(accounts, Account{Name: f[0], Password: f[1], UID: uid, GID: gid, Home: f[5], Shell: f[6], Line: i + 1})
		}
	}
	return accounts, err
}

// Account returns the account of this name, if there is one.
func (h *Host) Account(name string) (Account, bool) {
	accounts, _ := h.Accounts()
	for _, a := range accounts {
		if a.Name == name {
			return a, true
		}
	}
	return Account{}, false
}

// User names a user id by the host's own accounts.
func (h *Host) User(uid int) string {
	accounts, _ := h.Accounts()
	for _, a := range accounts {
		if a.UID == uid {
			return a.Name
		}
	}
	return "uid " + strconv.Itoa(uid)
}
