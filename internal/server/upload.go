package server

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"mime"
	"mime/multipart"
	"net/http"
	"os"
	"time"

	"glovebox/internal/call"
	"glovebox/internal/policy"
	"glovebox/internal/tools"
)

// serveUpload streams the body, or a form's first file, into the vault.
func (t *team) serveUpload(w http.ResponseWriter, r *http.Request, c *caller) {
	limit := t.settings.MaxUploadMB << 20
	tooLarge := fmt.Errorf("the upload is larger than %d MiB; the operator can raise max_upload_mb in [http]", t.settings.MaxUploadMB)
	req, query := c.request, r.URL.Query()
	req.Case, req.Patience = cmp.Or(query.Get("case"), req.Case), 0
	if r.ContentLength > limit {
		refuse(w, http.StatusRequestEntityTooLarge, nil, c.env.Refuse(r.Context(), req, tools.UploadName, nil, tooLarge).Error())
		return
	}
	body := &patientReader{http.MaxBytesReader(w, r.Body, limit), http.NewResponseController(w), time.Duration(t.settings.ReadTimeout)}
	content, name, err := uploadedFile(r.Header.Get("Content-Type"), body)
	var reply *call.Reply
	if err == nil {
		ctx, done := t.track(r.Context(), tools.UploadName)
		reply, _, err = call.Do(ctx, c.env, req, tools.Upload(content), tools.UploadInput{Name: cmp.Or(query.Get("name"), name), SHA256: query.Get("sha256")})
		done(outcomeOf(reply, err))
	}
	switch _, large := errors.AsType[*http.MaxBytesError](err); {
	case err == nil:
		w.Header().Set("Content-Type", "application/json")
		_, _ = w.Write(append(reply.JSON, '\n')) // the entry stands even if the caller has hung up
	case large:
		refuse(w, http.StatusRequestEntityTooLarge, nil, tooLarge.Error())
	case errors.Is(err, policy.ErrDenied):
		refuse(w, http.StatusForbidden, nil, errorText(err))
	case errors.Is(err, os.ErrDeadlineExceeded):
		refuse(w, http.StatusRequestTimeout, nil, fmt.Sprintf("the upload stalled for %v, and nothing was kept; send it again", t.settings.ReadTimeout))
	default:
		refuse(w, http.StatusBadRequest, nil, errorText(err))
	}
}

func uploadedFile(contentType string, body io.Reader) (content io.Reader, name string, err error) {
	kind, parameters, _ := mime.ParseMediaType(contentType) // any other is the file's own
	if kind != "multipart/form-data" {
		return body, "", nil
	}
	for form := multipart.NewReader(body, parameters["boundary"]); ; {
		part, err := form.NextPart()
		if err != nil {
			return nil, "", fmt.Errorf("the form holds no file: %w", err)
		}
		if part.FileName() != "" {
			return part, part.FileName(), nil
		}
	}
}

// patientReader lets an upload take any time, as long as it does not stall.
type patientReader struct {
	io.Reader
	control *http.ResponseController
	pause   time.Duration
}

func (p *patientReader) Read(b []byte) (int, error) {
	if p.pause > 0 {
		_ = p.control.SetReadDeadline(time.Now().Add(p.pause)) // every connection of ours has deadlines
	}
	n, err := p.Reader.Read(b)
	if errors.Is(err, io.EOF) {
		p.pause = 0
		_ = p.control.SetReadDeadline(time.Time{})
	}
	return n, err
}

// liftReadDeadline lets a call or a stream outlast the time that its request had to arrive in.
func liftReadDeadline(w http.ResponseWriter) {
	_ = http.NewResponseController(w).SetReadDeadline(time.Time{}) // every connection of ours has deadlines
}
