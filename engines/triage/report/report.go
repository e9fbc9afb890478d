// Package report holds what triage says about a file. Start at [Tree].
//
// Every string that comes from a sample is untrusted. Offsets count from the start of
// the file that they are reported for, which for a child is the child.
package report

// Tree is a file and all that was found inside it.
type Tree struct {
	File
	Children []Child `json:"children" help:"Members, slices and embedded files at any depth; each follows its parent."`
}

// All lists the file and then its children.
func (t *Tree) All() []*File {
	files := []*File{&t.File}
	for i := range t.Children {
		files = append(files, &t.Children[i].File)
	}
	return files
}

// Child is a file inside another. Its Path is its name there.
type Child struct {
	Parent string `json:"parent" help:"The ref of the file that holds it."`
	Depth  int    `json:"depth"`
	Origin Origin `json:"origin"`
	File
}

// Origin says where in its parent a child lies.
type Origin struct {
	Kind       string `json:"kind" help:"member, slice, resource, overlay or embedded."`
	Index      int    `json:"index,omitempty" help:"A member's place in its archive, from 1."`
	Offset     int64  `json:"offset,omitempty" help:"Where it starts in its parent, if it lies there as it is."`
	UnlockedBy string `json:"unlocked_by,omitempty" help:"The customary password that opened it, \"given\" for the caller's, or \"mail\" for one in the text of a mail that holds it."`
}

// These stand for passwords that are not customary, and so are not reported.
const (
	GivenPassword = "given" // the caller's
	MailPassword  = "mail"  // from the text of a mail that holds the file
)

// NeedsPassword reports whether the child cannot be had again from its parent alone.
func (o Origin) NeedsPassword() bool {
	return o.UnlockedBy == GivenPassword || o.UnlockedBy == MailPassword
}

// File is what was found in one file, the most important first.
type File struct {
	Path       string     `json:"path"`
	Ref        string     `json:"ref" help:"Names these bytes; every tool that takes a sample takes it."`
	Size       int64      `json:"size"`
	Format     string     `json:"format"`
	Arch       string     `json:"arch"`
	Assessment Assessment `json:"assessment"`
	NotSeen    []Gap      `json:"not_seen,omitempty"`
	Hashes     Hashes     `json:"hashes"`

	Mail     *Mail     `json:"mail,omitempty"`
	Shortcut *Shortcut `json:"shortcut,omitempty"`
	Macros   []Macro   `json:"macros,omitempty"`
	Actions  []Action  `json:"actions,omitempty"`
	Links    []Link    `json:"links,omitempty"`

	Identity          Identity     `json:"identity"`
	Signatures        []Signature  `json:"signatures"`
	Capabilities      []Capability `json:"capabilities"`
	YARA              []Match      `json:"yara,omitempty"`
	IOCs              []Indicator  `json:"iocs"`
	SuspiciousImports []Import     `json:"suspicious_imports"`
	Traits            []Trait      `json:"traits,omitempty"`

	Header         *Header      `json:"header,omitempty"`
	Sections       []Section    `json:"sections"`
	Segments       []Section    `json:"segments,omitempty"`
	Libraries      []string     `json:"libraries,omitempty"`
	Imports        []Import     `json:"imports"`
	DelayedImports []Import     `json:"delayed_imports,omitempty"`
	Exports        []Export     `json:"exports"`
	Entropy        Entropy      `json:"entropy"`
	Diagnostics    []Diagnostic `json:"diagnostics,omitempty"`
}

// Level is how much attention a file deserves. No level means that it is safe.
type Level string

// The levels, in rising order.
const (
	NothingFound Level = "nothing_found"
	Notable      Level = "notable"
	Suspicious   Level = "suspicious"
)

// Assessment is a level and why.
type Assessment struct {
	Level   Level    `json:"level" enum:"nothing_found,notable,suspicious"`
	Score   int      `json:"score" help:"Orders files by how much was found. It is no probability."`
	Reasons []string `json:"reasons"`
}

// Gap is something that was not seen. Code is stable; Message is not.
type Gap struct {
	Code    string `json:"code"`
	Message string `json:"message"`
}

// Hashes are in hex, but for SSDeep. They are empty if the file was not read to its end.
type Hashes struct {
	MD5     string `json:"md5"`
	SHA1    string `json:"sha1"`
	SHA256  string `json:"sha256"`
	SSDeep  string `json:"ssdeep,omitempty"`
	Imphash string `json:"imphash,omitempty"`
	Rich    string `json:"rich,omitempty"`
}

// The types of indicator.
const (
	IPv4   = "ipv4"
	IPv6   = "ipv6"
	Domain = "domain"
	URL    = "url"
	Email  = "email"
)

// The encodings of text in a file.
const (
	ASCII   = "ascii"
	UTF16LE = "utf-16le"
	UTF16BE = "utf-16be"
	Base64  = "base64"
	XOR     = "xor"
	Parsed  = "parsed" // read from a document's structure, so it has no offset or length
)

// Indicator is an address. The Length bytes at Offset, once decoded, are Value; under
// base64 they are the whole groups that hold it.
type Indicator struct {
	Type      string `json:"type"`
	Value     string `json:"value"`
	Offset    int64  `json:"offset"`
	OffsetHex string `json:"offset_hex"`
	Length    int    `json:"length"`
	Encoding  string `json:"encoding" help:"ascii, utf-16le, utf-16be, base64, xor, or parsed: read from a document's structure, with no offset."`
	Key       int    `json:"key,omitempty" help:"The byte, for xor."`
	Wide      bool   `json:"wide,omitempty" help:"The text under base64 or xor is UTF-16."`
	Count     int    `json:"count" help:"How often it occurs; offset is the first."`
}

// Hidden reports whether a search for the indicator's text would have missed it.
func (i Indicator) Hidden() bool { return i.Encoding == Base64 || i.Encoding == XOR }

// Header is the main fields of an executable's header.
type Header struct {
	Kind      string `json:"kind" help:"executable, library, driver, object and so on."`
	Class     string `json:"class" help:"PE32, PE32+, ELF64 and so on."`
	Bits      int    `json:"bits,omitempty"`
	ByteOrder string `json:"byte_order"`
	Entry     string `json:"entry,omitempty"`
	ImageBase string `json:"image_base,omitempty"`
	Subsystem string `json:"subsystem,omitempty"`
	Timestamp string `json:"timestamp,omitempty" help:"The link time that the file claims."`
}

// Section is a section or a segment. Offset and Size are of its bytes in the file.
type Section struct {
	Name        string  `json:"name"`
	LongName    string  `json:"long_name,omitempty" help:"What a PE name such as /4 stands for."`
	Arch        string  `json:"arch,omitempty" help:"The slice, in a fat Mach-O file."`
	Offset      int64   `json:"offset"`
	Size        int64   `json:"size"`
	Address     string  `json:"address,omitempty"`
	VirtualSize int64   `json:"virtual_size"`
	Perms       string  `json:"perms"`
	Entropy     float64 `json:"entropy"`
	WX          bool    `json:"wx"`
}

// Import is a symbol from elsewhere. Offset is that of its name, or of its ordinal.
type Import struct {
	Library  string `json:"library"`
	Name     string `json:"name"`
	Offset   int64  `json:"offset"`
	Ordinal  *int   `json:"ordinal,omitempty"`
	Category string `json:"category,omitempty"`
}

// Export is a symbol offered to others. Offset is that of its name, or of its table entry.
type Export struct {
	Name       string `json:"name"`
	Offset     int64  `json:"offset"`
	Ordinal    int    `json:"ordinal,omitempty"`
	ForwardsTo string `json:"forwards_to,omitempty"`
}

// Entropy is in bits per byte, from 0 to 8.
type Entropy struct {
	Overall    float64   `json:"overall"`
	Threshold  float64   `json:"threshold"`
	HighRanges []Range   `json:"high_ranges" help:"Runs of 1 KB windows above the threshold."`
	Step       int64     `json:"step" help:"The bytes that one point of the curve stands for."`
	Curve      []float64 `json:"curve" help:"The mean entropy of the 1 KB windows in each step."`
}

// Range is a run of bytes.
type Range struct {
	Offset  int64   `json:"offset"`
	Size    int64   `json:"size"`
	Entropy float64 `json:"entropy"`
}

// Trait is a fact about a file's structure, which capability rules can ask for.
type Trait struct {
	Name   string `json:"name"`
	Offset int64  `json:"offset"`
}

// Capability is a behaviour that a file has the means for. It may never use them.
type Capability struct {
	Name     string     `json:"name"`
	Rule     string     `json:"rule"`
	Attack   string     `json:"attack" help:"The MITRE ATT&CK technique."`
	Severity string     `json:"severity"`
	Evidence []Evidence `json:"evidence"`
}

// Evidence is one thing that a rule matched.
type Evidence struct {
	Kind     string `json:"kind" help:"api, text or trait."`
	Value    string `json:"value"`
	Offset   int64  `json:"offset"`
	Encoding string `json:"encoding,omitempty"`
}

// Match is a YARA rule that matched.
type Match struct {
	Rule     string     `json:"rule"`
	Evidence []Evidence `json:"evidence"`
}

// Diagnostic is what another tool says of the file.
type Diagnostic struct {
	Tool   string `json:"tool"`
	Output string `json:"output"`
}
