package tools

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path"
	"strings"

	"glovebox/containment/vault"
	"glovebox/internal/call"
	"glovebox/internal/hint"
	"glovebox/internal/policy"
)

// UploadName is what the audit log calls an upload.
const UploadName = "upload_evidence"

// UploadInput describes the bytes that a caller sends.
type UploadInput struct {
	Name   string `json:"name,omitempty"`
	SHA256 string `json:"sha256,omitempty"` // what the sender says that they hash to
}

// Upload returns a tool that puts content in the vault.
func Upload(content io.Reader) *call.Tool[UploadInput, Stored] {
	return &call.Tool[UploadInput, Stored]{Name: UploadName, Untrusted: true,
		Traits: policy.Traits{Sets: []string{policy.Respond, policy.Code, policy.Workspace}, Effect: policy.Additive},
		Run: func(ctx context.Context, c *call.Call, in UploadInput) (Stored, error) {
			body := bufio.NewReader(content)
			if _, err := body.Peek(1); errors.Is(err, io.EOF) {
				return Stored{}, hint.Wrap(errors.New("the upload is empty"), "send the file as the request's body, as curl --data-binary @FILE does")
			} else if err != nil {
				return Stored{}, err
			}
			// The name is only a label: a path must not become a place to restore to.
			name := fmt.Sprintf("%.200s", path.Base(strings.ReplaceAll(cmp.Or(in.Name, "upload"), `\`, "/")))
			s, err := intoVault(ctx, c, func(v *vault.Vault) (*vault.Entry, error) { return v.Deposit(ctx, body, origin(c, name)) })
			if err == nil && in.SHA256 != "" && !strings.EqualFold(in.SHA256, s.SHA256) {
				c.Incomplete("hash_differs", "what arrived has the SHA-256 %s, not the one that was given; send the file again", s.SHA256)
			}
			return s, err
		}}
}
