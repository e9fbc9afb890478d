package config

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"

	"glovebox/internal/hint"
)

const (
	systemStateDir = "/var/lib/glovebox"
	systemCacheDir = "/var/cache/glovebox"
	systemFile     = "/etc/glovebox/config.toml"
)

func operatorFiles(getenv Getenv) []string {
	if dir := xdg(getenv, "XDG_CONFIG_HOME", ".config"); dir != "" {
		return []string{filepath.Join(dir, "config.toml"), systemFile}
	}
	return []string{systemFile}
}

func (c *Config) setDirs(flags Flags, getenv Getenv) (err error) {
	state, cache := xdg(getenv, "XDG_STATE_HOME", ".local/state"), xdg(getenv, "XDG_CACHE_HOME", ".cache")
	if os.Geteuid() == 0 {
		// sudo may keep the user's HOME, and root does not trust what a user can write.
		state, cache = systemStateDir, systemCacheDir
	}
	// A chosen state directory holds the cache too, so that it stands alone.
	if chosen := cmp.Or(flags.StateDir, getenv("GLOVEBOX_STATE_DIR")); chosen != "" {
		state, cache = chosen, ""
	}
	if state == "" {
		return hint.Wrap(errors.New("no state directory: HOME is not set"), "set GLOVEBOX_STATE_DIR or pass --state-dir")
	}
	c.StateDir, err = filepath.Abs(state)
	c.CacheDir = cmp.Or(cache, filepath.Join(c.StateDir, "cache"))
	return err
}

// Inbox is the workspace of a server that was started in no fit one.
func (c *Config) Inbox() string { return filepath.Join(c.StateDir, "inbox") }

// xdg returns Glovebox's folder under an XDG base directory, or "" with no home.
func xdg(getenv Getenv, variable, underHome string) string {
	if base := getenv(variable); filepath.IsAbs(base) {
		return filepath.Join(base, "glovebox")
	}
	if home := getenv("HOME"); filepath.IsAbs(home) {
		return filepath.Join(home, underHome, "glovebox")
	}
	return ""
}
