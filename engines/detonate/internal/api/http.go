package api

import (
	"bufio"
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"mime/multipart"
	"net/http"
	"os"
	"strconv"
	"time"

	"glovebox/engines/detonate/internal/reduce"
)

const anyHost = "http://broker" // the broker takes no host from a request

func (c *client) get(path string, into any) error {
	req, err := http.NewRequest(http.MethodGet, anyHost+path, nil)
	if err != nil {
		return err
	}
	return c.exchange(req, decodeInto(into))
}

func (c *client) report() error {
	req, err := http.NewRequest(http.MethodGet, anyHost+c.paths()[0], nil)
	if err != nil {
		return err
	}
	return c.exchange(req, func(body io.Reader) error {
		c.reply.Report = reduce.Read(body, c.Task)
		return nil
	})
}

// post sends the sample with a stated length, because Django reads a chunked body as empty.
func (c *client) post(fields [][2]string, into any) error {
	sample, err := c.openSample()
	if err != nil {
		return err
	}
	defer sample.Close()
	if c.Seconds > 0 {
		fields = append(fields, [2]string{"timeout", strconv.Itoa(c.Seconds)})
	}
	var frame bytes.Buffer // which no write fails on
	form := multipart.NewWriter(&frame)
	for _, field := range fields {
		if field[1] != "" {
			_ = form.WriteField(field[0], field[1])
		}
	}
	_, _ = form.CreateFormFile("file", c.Name)
	head := frame.Len()
	_ = form.Close()
	body := io.MultiReader(bytes.NewReader(frame.Bytes()[:head]), io.NewSectionReader(sample, 0, c.Size), bytes.NewReader(frame.Bytes()[head:]))
	req, err := http.NewRequest(http.MethodPost, anyHost+c.paths()[0], body)
	if err != nil {
		return err
	}
	req.ContentLength = int64(frame.Len()) + c.Size
	req.Header.Set("Content-Type", form.FormDataContentType())
	return c.exchange(req, decodeInto(into))
}

// openSample checks the container's own copy, which nobody can change any more.
func (c *client) openSample() (*os.File, error) {
	f, err := os.Open(c.sample)
	if err != nil {
		return nil, err
	}
	sum := sha256.New()
	if _, err = io.Copy(sum, f); err == nil && hex.EncodeToString(sum.Sum(nil)) != c.SHA256 {
		err = errors.New("the file changed after it was hashed, so it was not sent")
	}
	if err != nil {
		f.Close()
		return nil, err
	}
	return f, nil
}

// exchange gives read the body of a reply that is a success and no web page.
func (c *client) exchange(req *http.Request, read func(io.Reader) error) error {
	reply, err := c.transport.RoundTrip(req)
	if err != nil {
		return err
	}
	defer reply.Body.Close()
	if reply.StatusCode/100 != 2 {
		return faultOf(reply)
	}
	body := bufio.NewReader(reply.Body)
	if head, _ := body.Peek(256); bytes.HasPrefix(bytes.TrimLeft(head, "\ufeff \t\r\n"), []byte("<")) {
		return &Fault{Message: "it sent a web page instead of JSON", Status: reply.StatusCode, Unreadable: true}
	}
	return read(body)
}

func decodeInto(into any) func(io.Reader) error {
	return func(body io.Reader) error {
		if err := json.NewDecoder(body).Decode(into); err != nil {
			return unreadable(err)
		}
		return nil
	}
}

func unreadable(why error) error {
	return &Fault{Message: fmt.Sprintf("its reply is not what its API sends (%.200v)", why), Status: http.StatusOK, Unreadable: true}
}

func faultOf(reply *http.Response) *Fault {
	var said struct {
		Detail, Message string
		ErrorValue      string `json:"error_value"`
	}
	err := json.NewDecoder(reply.Body).Decode(&said)
	f := &Fault{Status: reply.StatusCode, Unreadable: err != nil, Message: fmt.Sprintf("HTTP %d %s", reply.StatusCode, http.StatusText(reply.StatusCode))}
	if reason := cmp.Or(said.ErrorValue, said.Detail, said.Message); reason != "" {
		f.Message += fmt.Sprintf(": %.500s", reason)
	}
	after := reply.Header.Get("Retry-After")
	if seconds, err := strconv.ParseFloat(after, 64); err == nil && seconds > 0 {
		f.RetryAfter = time.Duration(min(seconds, 1e6) * float64(time.Second))
	} else if date, err := http.ParseTime(after); err == nil {
		f.RetryAfter = time.Until(date)
	}
	return f
}
