package report

// Identity is what a file says about its making. A file can lie about all of it.
type Identity struct {
	Compiler  string `json:"compiler,omitempty"`
	Packer    string `json:"packer,omitempty"`
	Installer string `json:"installer,omitempty"`
	Language  string `json:"language,omitempty" help:"Of a script."`
	Charset   string `json:"charset,omitempty" help:"Of a script or a text."`

	PDBPath      string            `json:"pdb_path,omitempty"`
	Version      map[string]string `json:"version,omitempty" help:"The version resource."`
	Overlay      *Range            `json:"overlay,omitempty" help:"Bytes after the program, apart from symbols and signatures."`
	Certificates *Range            `json:"certificate_table,omitempty"`
	Symbols      *Range            `json:"coff_symbols,omitempty"`
	TLSCallbacks []Callback        `json:"tls_callbacks,omitempty"`

	Interpreter  string     `json:"interpreter,omitempty"`
	RunPath      []string   `json:"run_path,omitempty"`
	BuildID      string     `json:"build_id,omitempty"`
	Hardening    *Hardening `json:"hardening,omitempty"`
	Entitlements []string   `json:"entitlements,omitempty"`

	DotNet  *DotNet  `json:"dotnet,omitempty"`
	Go      *GoBuild `json:"go,omitempty"`
	Android *Android `json:"android,omitempty"`
}

// Callback is code that runs before the entry point. Offset is that of its pointer.
type Callback struct {
	Address string `json:"address"`
	Offset  int64  `json:"offset"`
}

// Hardening is the defences that an ELF file was built with.
type Hardening struct {
	PIE      bool   `json:"pie"`
	NX       bool   `json:"nx"`
	RELRO    string `json:"relro" help:"none, partial or full."`
	Canary   bool   `json:"canary"`
	Fortify  bool   `json:"fortify"`
	Stripped bool   `json:"stripped"`
	Static   bool   `json:"static"`
}

// DotNet is an assembly's metadata.
type DotNet struct {
	Runtime     string   `json:"runtime"`
	Module      string   `json:"module"`
	PInvoke     []Import `json:"pinvoke"`
	Types       []string `json:"types"`
	UserStrings []Text   `json:"user_strings"`
}

// Text is a string and where it lies.
type Text struct {
	Value  string `json:"value"`
	Offset int64  `json:"offset"`
}

// GoBuild is what the Go linker recorded.
type GoBuild struct {
	Version      string            `json:"version"`
	Path         string            `json:"path"`
	Dependencies []string          `json:"dependencies"`
	Settings     map[string]string `json:"settings"`
}

// Android is an app's manifest.
type Android struct {
	Package     string      `json:"package"`
	Version     string      `json:"version,omitempty"`
	Permissions []Text      `json:"permissions" help:"Offsets are within AndroidManifest.xml."`
	Guards      []Text      `json:"guards,omitempty" help:"The permissions that its components ask of their callers."`
	Components  []Component `json:"components"`
}

// Component is an activity, a service, a receiver or a provider.
type Component struct {
	Kind       string   `json:"kind"`
	Name       string   `json:"name"`
	Permission string   `json:"permission,omitempty"`
	Actions    []string `json:"actions,omitempty"`
}

// Signature is one code signature. No chain is built and no revocation is looked up, so
// a signature that verifies shows only that the holder of that certificate made it.
type Signature struct {
	Kind              string `json:"kind" help:"authenticode, macho or macho-adhoc."`
	Signer            string `json:"signer" help:"The certificate's subject. Anyone can make a certificate with any name."`
	DigestMatches     bool   `json:"digest_matches" help:"The file is as it was when signed."`
	SignatureVerifies bool   `json:"signature_verifies" help:"The certificate's key made the signature. No chain is checked."`
	Problem           string `json:"problem,omitempty" help:"Why it could not be checked, or does not verify."`
	Algorithm         string `json:"algorithm,omitempty"`
	Issuer            string `json:"issuer,omitempty"`
	SelfSigned        bool   `json:"self_signed,omitempty"`
	Serial            string `json:"serial,omitempty"`
	Thumbprint        string `json:"thumbprint,omitempty" help:"The certificate's SHA-1."`
	NotBefore         string `json:"not_before,omitempty"`
	NotAfter          string `json:"not_after,omitempty"`
	Identifier        string `json:"identifier,omitempty"`
	Team              string `json:"team,omitempty"`
	Nested            bool   `json:"nested,omitempty"`
	Offset            int64  `json:"offset"`
}
