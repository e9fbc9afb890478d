// Package cms checks the PKCS #7 signatures in Authenticode and Mach-O files. It builds
// no chain and looks at no clock: it says only whether the named certificate's key signed.
package cms

import (
	"bytes"
	"crypto"
	"crypto/ecdsa"
	_ "crypto/md5" // old signatures use it
	"crypto/rsa"
	"crypto/sha1"
	_ "crypto/sha256" // for crypto.Hash
	_ "crypto/sha512" // likewise
	"crypto/x509"
	"encoding/asn1"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/smallstep/pkcs7"

	"glovebox/engines/triage/report"
)

// MaxSize bounds a signature, in bytes.
const MaxSize = 4 << 20

// Signed is a parsed signature.
type Signed struct{ p7 *pkcs7.PKCS7 }

// Parse reads a signature, which may have padding after it.
func Parse(ber []byte) (*Signed, error) {
	pkcs7.SetFallbackLegacyX509CertificateParserEnabled(true) // code-signing certificates break many rules
	p7, err := pkcs7.Parse(ber)
	if err == nil && len(p7.Signers) == 0 {
		err = errors.New("it names no signer")
	}
	return &Signed{p7}, err
}

// Content is what was signed, unless that is detached.
func (s *Signed) Content() []byte { return s.p7.Content }

// Unsigned returns the values of an attribute that the signature does not cover.
func (s *Signed) Unsigned(oid asn1.ObjectIdentifier) (values [][]byte) {
	for _, attribute := range s.p7.Signers[0].UnauthenticatedAttributes {
		for rest := attribute.Value.Bytes; attribute.Type.Equal(oid) && len(rest) > 0; {
			var value asn1.RawValue
			rest, _ = asn1.Unmarshal(rest, &value) // a bad value is passed on empty, and reported there
			values = append(values, value.FullBytes)
		}
	}
	return values
}

// Describe fills in the signer, and whether the signature over content verifies.
func (s *Signed) Describe(content []byte, out *report.Signature) {
	id := s.p7.Signers[0].IssuerAndSerialNumber
	i := slices.IndexFunc(s.p7.Certificates, func(c *x509.Certificate) bool {
		return c.SerialNumber.Cmp(id.SerialNumber) == 0 && bytes.Equal(c.RawIssuer, id.IssuerName.FullBytes)
	})
	if i < 0 {
		out.Problem = "the signer's certificate is not included"
		return
	}
	cert := s.p7.Certificates[i]
	out.Signer, out.Issuer = cert.Subject.String(), cert.Issuer.String()
	out.SelfSigned = bytes.Equal(cert.RawSubject, cert.RawIssuer)
	out.Serial, out.Thumbprint = cert.SerialNumber.Text(16), fmt.Sprintf("%x", sha1.Sum(cert.Raw))
	out.NotBefore, out.NotAfter = cert.NotBefore.UTC().Format(time.RFC3339), cert.NotAfter.UTC().Format(time.RFC3339)
	if err := s.verify(cert, content); err != nil {
		out.Problem = err.Error()
	} else {
		out.SignatureVerifies = true
	}
}

// verify is not the library's, which also judges dates and reorders the attributes.
func (s *Signed) verify(cert *x509.Certificate, content []byte) error {
	signer := s.p7.Signers[0]
	hash, err := Hash(signer.DigestAlgorithm.Algorithm)
	if err != nil {
		return err
	}
	digest := sum(hash, content)
	if len(signer.AuthenticatedAttributes) > 0 {
		var claimed []byte
		if err := s.p7.UnmarshalSignedAttribute(pkcs7.OIDAttributeMessageDigest, &claimed); err != nil || !bytes.Equal(claimed, digest) {
			return errors.New("the signature is over other content")
		}
		signed, err := asn1.Marshal(signer.AuthenticatedAttributes)
		if err != nil {
			return err
		}
		signed[0] = 0x20 | asn1.TagSet
		digest = sum(hash, signed)
	}
	var ok bool
	switch key := cert.PublicKey.(type) {
	case *rsa.PublicKey:
		const fewestBits, mostBits = 1024, 16384
		if bits := key.N.BitLen(); bits < fewestBits || bits > mostBits {
			return fmt.Errorf("an RSA key of %d bits is not checked", bits)
		}
		ok = rsa.VerifyPKCS1v15(key, hash, digest, signer.EncryptedDigest) == nil || rsa.VerifyPSS(key, hash, digest, signer.EncryptedDigest, nil) == nil
	case *ecdsa.PublicKey:
		ok = ecdsa.VerifyASN1(key, digest, signer.EncryptedDigest)
	default:
		return fmt.Errorf("a key of type %v is not checked", cert.PublicKeyAlgorithm)
	}
	if !ok {
		return errors.New("the certificate's key did not make this signature")
	}
	return nil
}

// Hash returns the digest algorithm that oid names.
func Hash(oid asn1.ObjectIdentifier) (crypto.Hash, error) {
	hash, ok := map[string]crypto.Hash{
		"1.2.840.113549.2.5": crypto.MD5, "1.3.14.3.2.26": crypto.SHA1, "2.16.840.1.101.3.4.2.1": crypto.SHA256,
		"2.16.840.1.101.3.4.2.2": crypto.SHA384, "2.16.840.1.101.3.4.2.3": crypto.SHA512,
		// Some signers name the signature algorithm instead.
		"1.2.840.113549.1.1.5": crypto.SHA1, "1.2.840.113549.1.1.11": crypto.SHA256,
	}[oid.String()]
	if !ok {
		return 0, fmt.Errorf("unknown digest algorithm %.60s", oid)
	}
	return hash, nil
}

func sum(hash crypto.Hash, b []byte) []byte {
	h := hash.New()
	h.Write(b)
	return h.Sum(nil)
}
