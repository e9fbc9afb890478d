package triage

import (
	"bytes"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"fmt"
	"math/big"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/smallstep/pkcs7"

	"glovebox/engines/triage/internal/fixture"
	"glovebox/engines/triage/report"
)

func signer(t *testing.T) (*x509.Certificate, *rsa.PrivateKey) {
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	if err != nil {
		t.Fatal(err)
	}
	template := &x509.Certificate{SerialNumber: big.NewInt(7), Subject: pkix.Name{CommonName: "Example Signer"}, NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().Add(time.Hour)}
	der, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	if err != nil {
		t.Fatal(err)
	}
	cert, err := x509.ParseCertificate(der)
	if err != nil {
		t.Fatal(err)
	}
	return cert, key
}

func verdicts(tree *report.Tree) string {
	return each(tree.Signatures, func(s report.Signature) string {
		return fmt.Sprintf("[%s %s digest=%v signature=%v]", s.Signer, s.Algorithm, s.DigestMatches, s.SignatureVerifies)
	})
}

func flipped(file []byte, at int) []byte {
	file = slices.Clone(file)
	file[at] ^= 1
	return file
}

func TestAuthenticode(t *testing.T) {
	dir := t.TempDir()
	cert, key := signer(t)
	write(t, dir, "cert.pem", pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: cert.Raw}))
	write(t, dir, "key.pem", pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)}))
	sign := func(in, out string, flags ...string) []byte {
		tool(t, dir, "osslsigncode", append([]string{"osslsigncode", "sign", "-certs", "cert.pem", "-key", "key.pem", "-in", in, "-out", out}, flags...)...)
		return read(t, filepath.Join(dir, out))
	}
	for _, narrow := range []bool{false, true} {
		name := fmt.Sprint(narrow)
		once := sign(write(t, dir, name, fixture.PE{Narrow: narrow, Overlay: []byte("an odd overlay.")}.Bytes()), name+"1", "-h", "sha1")
		twice := sign(name+"1", name+"2", "-h", "sha256", "-nest")
		tree := examine(t, twice)
		equal(t, "nested", verdicts(tree), "[CN=Example Signer SHA-1 digest=true signature=true] [CN=Example Signer SHA-256 digest=true signature=true]")
		wantAssessment(t, &tree.File, report.NothingFound)

		for _, changed := range [][]byte{flipped(once, 0x401), append(slices.Clone(once), "appended later"...)} {
			tree = examine(t, changed)
			equal(t, "changed", verdicts(tree), "[CN=Example Signer SHA-1 digest=false signature=true]")
			wantAssessment(t, &tree.File, report.Suspicious, "not the one that was signed")
		}
		equal(t, "forged", verdicts(examine(t, flipped(once, len(once)-20))), "[CN=Example Signer SHA-1 digest=true signature=false]")
	}
}

func TestMachOSignatures(t *testing.T) {
	const rx = 5
	const plist = `<?xml version="1.0" encoding="UTF-8"?><plist><dict><key>com.apple.security.cs.allow-jit</key><true/><key>groups</key><array><string>a</string><string>b</string></array></dict></plist>`
	cert, key := signer(t)
	file := fixture.MachO(rx, plist, func(directory []byte) []byte {
		signed, err := pkcs7.NewSignedData(directory)
		if err == nil {
			err = signed.AddSigner(cert, key, pkcs7.SignerInfoConfig{})
		}
		if err != nil {
			t.Fatal(err)
		}
		signed.Detach()
		der, err := signed.Finish()
		if err != nil {
			t.Fatal(err)
		}
		return der
	})
	const good = "[CN=Example Signer SHA-256 digest=true signature=true]"
	tree := examine(t, file)
	equal(t, "thin", verdicts(tree), good)
	equal(t, "entitlements", tree.Identity.Entitlements, []string{"com.apple.security.cs.allow-jit", "groups=a,b"})
	wantAssessment(t, &tree.File, report.NothingFound)

	fat := examine(t, fixture.Fat(file))
	equal(t, "fat", []any{verdicts(fat), contents(fat), fat.Segments[0].Offset, fat.Children[0].Ref}, []any{good, ">arm64:macho", int64(4096), tree.Ref})
	for _, at := range []int{5000, bytes.Index(file, []byte("allow-jit"))} {
		equal(t, "changed", verdicts(examine(t, flipped(file, at))), "[CN=Example Signer SHA-256 digest=false signature=true]")
	}
	equal(t, "another directory", verdicts(examine(t, flipped(file, bytes.Index(file, []byte("fixture"))))), "[CN=Example Signer SHA-256 digest=true signature=false]")
	equal(t, "ad hoc", verdicts(examine(t, fixture.MachO(rx, "", nil))), "[ SHA-256 digest=true signature=false]")
}
