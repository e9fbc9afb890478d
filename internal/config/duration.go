package config

import (
	"fmt"
	"strconv"
	"strings"
	"time"
)

// Duration is a length of time as people write it: "90s", "1h30m", "7d", or a bare
// number of seconds. It serves in files, in tool arguments and as a flag.
type Duration time.Duration

// UnmarshalText parses a duration, which may not be negative.
func (d *Duration) UnmarshalText(text []byte) error {
	s := strings.ToLower(strings.ReplaceAll(string(text), " ", ""))
	unit := time.Second
	number, inDays := strings.CutSuffix(s, "d")
	if inDays {
		unit = 24 * time.Hour
	}
	v, err := time.ParseDuration(s)
	if n, bare := strconv.ParseFloat(number, 64); bare == nil && n >= 0 && n*float64(unit) < 1<<62 {
		v, err = time.Duration(n*float64(unit)), nil
	}
	if err != nil || v < 0 {
		return fmt.Errorf("%.40q is not a duration such as 90s, 15m, 2h or 7d", text)
	}
	*d = Duration(v)
	return nil
}

// MarshalText writes what UnmarshalText reads.
func (d Duration) MarshalText() ([]byte, error) { return []byte(d.String()), nil }

func (d Duration) String() string { return time.Duration(d).String() }

// Set implements pflag.Value.
func (d *Duration) Set(s string) error { return d.UnmarshalText([]byte(s)) }

// Type implements pflag.Value.
func (*Duration) Type() string { return "duration" }
