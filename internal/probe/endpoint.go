package probe

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"
)

// endpoint is a server on Streamable HTTP.
type endpoint struct {
	url, token string
	session    string
}

func (e *endpoint) do(ctx context.Context, verb string, m outgoing) (*http.Response, error) {
	req, err := http.NewRequestWithContext(ctx, verb, e.url, bytes.NewReader(m.body))
	if err != nil {
		return nil, err
	}
	for name, value := range map[string]string{"Content-Type": "application/json", "Accept": "application/json, text/event-stream",
		"Mcp-Session-Id": e.session, "Mcp-Protocol-Version": m.revision, "Mcp-Method": m.method, "Mcp-Name": m.name} {
		if value != "" {
			req.Header.Set(name, value)
		}
	}
	if e.token != "" {
		req.Header.Set("Authorization", "Bearer "+e.token)
	}
	// A redirect would lead to an address that nobody named.
	client := http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	return client.Do(req)
}

func (e *endpoint) exchange(ctx context.Context, m outgoing) (*answer, error) {
	resp, err := e.do(ctx, http.MethodPost, m)
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	e.session = cmp.Or(resp.Header.Get("Mcp-Session-Id"), e.session)
	body := io.LimitReader(resp.Body, maxMessage)
	switch status := resp.StatusCode; {
	case status == http.StatusTooManyRequests:
		seconds, _ := strconv.Atoi(resp.Header.Get("Retry-After"))
		select {
		case <-ctx.Done():
			return nil, errors.New("its rate limit did not let up")
		case <-time.After(time.Duration(max(seconds, 1)) * time.Second):
			return e.exchange(ctx, m)
		}
	case status == http.StatusUnauthorized || status == http.StatusForbidden:
		return nil, fmt.Errorf("HTTP %d; give a valid token with --token", status)
	case m.id == "" && status/100 == 2:
		return nil, nil
	case strings.HasPrefix(resp.Header.Get("Content-Type"), "text/event-stream"):
		return answerInStream(body, m.id)
	}
	text, err := io.ReadAll(body)
	if a := new(answer); json.Unmarshal(text, a) == nil && a.answers(m.id) {
		return a, nil
	}
	if resp.StatusCode == http.StatusBadRequest && m.revision == modernRevision { // how an older server says no
		return nil, &rpcError{resp.StatusCode, string(text)}
	}
	return nil, cmp.Or(err, fmt.Errorf("HTTP %d with no JSON-RPC answer: %.200q", resp.StatusCode, text))
}

func answerInStream(body io.Reader, id string) (*answer, error) {
	var data []byte
	lines := bufio.NewScanner(body)
	for lines.Buffer(nil, maxMessage); lines.Scan(); {
		if piece, ok := bytes.CutPrefix(lines.Bytes(), []byte("data:")); ok {
			data = append(data, piece...)
		} else if len(lines.Bytes()) == 0 {
			if a := new(answer); json.Unmarshal(data, a) == nil && a.answers(id) {
				return a, nil
			}
			data = nil
		}
	}
	return nil, cmp.Or(lines.Err(), errors.New("the stream ended with no answer"))
}

func (*endpoint) stray() []string { return nil }

// close ends the session, as a courtesy.
func (e *endpoint) close() {
	if e.session == "" {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	if resp, err := e.do(ctx, http.MethodDelete, outgoing{}); err == nil {
		resp.Body.Close()
	}
	e.session = ""
}
