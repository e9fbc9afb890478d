package vault

import (
	"bytes"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"
)

const recordFormat = 1

// Record describes an entry. Its JSON is a stored format: add to it, and change nothing.
type Record struct {
	Format       int    `json:"format"`
	OriginalPath string `json:"original_path"`
	// OriginalPathBytes is set when the path is not UTF-8, which JSON cannot hold.
	OriginalPathBytes []byte `json:"original_path_bytes,omitempty"`
	Size              int64  `json:"size"`
	Hashes

	UID      int       `json:"uid"`
	GID      int       `json:"gid"`
	Mode     Mode      `json:"mode"`
	Accessed time.Time `json:"accessed_at,omitzero"`
	Modified time.Time `json:"modified_at,omitzero"`
	Changed  time.Time `json:"changed_at,omitzero"`
	Born     time.Time `json:"born_at,omitzero"`
	Xattrs   []Xattr   `json:"xattrs,omitempty"`
	// Locks and ParentLocks are the immutable and append-only inode flags that were set.
	Locks       uint32 `json:"inode_flags,omitempty"`
	ParentLocks uint32 `json:"parent_inode_flags,omitempty"`

	Action string    `json:"action"` // "quarantined" or "collected"
	By     string    `json:"by"`
	At     time.Time `json:"at"`
	Host   string    `json:"host"`
	Case   string    `json:"case,omitempty"`
	PID    int       `json:"pid,omitempty"` // the process whose executable it was

	Seal string `json:"seal,omitempty"`
}

// Hashes are those of the original bytes, in hex.
type Hashes struct {
	MD5    string `json:"md5"`
	SHA1   string `json:"sha1"`
	SHA256 string `json:"sha256"`
}

// Xattr is one extended attribute. ACLs, capabilities and security labels are among them.
type Xattr struct {
	Name  string `json:"name"`
	Value []byte `json:"value"`
}

// Mode is the permission and set-id bits, written in octal.
type Mode uint32

// MarshalText implements encoding.TextMarshaler.
func (m Mode) MarshalText() ([]byte, error) { return fmt.Appendf(nil, "%04o", uint32(m)), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (m *Mode) UnmarshalText(text []byte) error {
	v, err := strconv.ParseUint(string(text), 8, 12)
	*m = Mode(v)
	return err
}

// Origin is what the caller knows about a file that goes into the vault.
type Origin struct {
	Path string // absolute
	By   string
	Case string
	PID  int
}

func newRecord(o Origin) Record {
	host, _ := os.Hostname() // a record is worth having without it
	r := Record{Format: recordFormat, OriginalPath: o.Path, Action: "collected", By: o.By, At: now(), Host: host, Case: o.Case, PID: o.PID}
	if !utf8.ValidString(o.Path) {
		r.OriginalPathBytes = []byte(o.Path)
	}
	return r
}

// Original is the path that the file had, byte for byte.
func (r *Record) Original() string {
	if len(r.OriginalPathBytes) > 0 {
		return string(r.OriginalPathBytes)
	}
	return r.OriginalPath
}

// Key seals records, so that an edited one can be told from ours. It plays no part in
// recovering the bytes.
type Key []byte

const keyFile = ".seal-key"

// LoadKey returns the key kept in dir, making it on first use.
func LoadKey(dir *os.Root) (Key, error) {
	key, err := dir.ReadFile(keyFile)
	if !errors.Is(err, fs.ErrNotExist) {
		return key, err
	}
	d, err := Open(dir, nil).newDraft(dir)
	if err != nil {
		return nil, err
	}
	defer d.discard()
	_, err = d.WriteString(rand.Text() + rand.Text())
	if err = errors.Join(err, d.Sync()); err == nil {
		err = d.publish(keyFile)
	}
	if err != nil && !errors.Is(err, fs.ErrExist) { // a rival's key serves as well
		return nil, fmt.Errorf("create the vault's key: %w", err)
	}
	return dir.ReadFile(keyFile)
}

// blankSeal stands in for the seal while the seal is computed. Sealing the text, not the
// struct, keeps old seals good when Record gains a field.
var blankSeal = strings.Repeat("0", 2*sha256.Size)

func (r Record) seal(key Key) ([]byte, error) {
	r.Seal = blankSeal
	text, err := json.MarshalIndent(r, "", "  ")
	text = append(text, '\n')
	return swapSeal(text, blankSeal, key.sum(text)), err
}

func parseRecord(text []byte, key Key) (r Record, sealed bool, err error) {
	if err := json.Unmarshal(bytes.TrimPrefix(text, []byte("\ufeff")), &r); err != nil {
		return r, false, err
	}
	if r.Format > recordFormat {
		return r, false, fmt.Errorf("it has format %d, from a newer Glovebox", r.Format)
	}
	if sum, err := hex.DecodeString(r.SHA256); err != nil || len(sum) != sha256.Size {
		return r, false, errors.New("it has no SHA-256")
	}
	return r, len(key) > 0 && hmac.Equal([]byte(r.Seal), []byte(key.sum(swapSeal(text, r.Seal, blankSeal)))), nil
}

func swapSeal(text []byte, from, to string) []byte {
	return bytes.Replace(text, []byte(`"seal": "`+from+`"`), []byte(`"seal": "`+to+`"`), 1)
}

func (k Key) sum(text []byte) string {
	mac := hmac.New(sha256.New, k)
	mac.Write(text)
	return hex.EncodeToString(mac.Sum(nil))
}
