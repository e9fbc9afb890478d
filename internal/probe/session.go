package probe

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"glovebox/internal/version"
)

const modernRevision = "2026-07-28"

var olderRevisions = []string{"2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05"}

// maxMessage bounds one answer, in bytes.
const maxMessage = 16 << 20

// link carries messages to a server.
type link interface {
	// exchange sends m, and returns the answer that has its id. A notification gets none.
	exchange(ctx context.Context, m outgoing) (*answer, error)
	// stray returns what the server printed that is no message. It is called after close.
	stray() []string
	close()
}

type outgoing struct {
	body                   []byte
	id                     string // as JSON; "" for a notification
	method, name, revision string
}

type answer struct {
	JSONRPC string
	ID      json.RawMessage
	Method  string
	Result  json.RawMessage
	Error   *rpcError
}

// answers takes an error that has no id for the answer to whatever is waiting.
func (a *answer) answers(id string) bool {
	return a.Method == "" && (string(a.ID) == id || a.Error != nil && cmp.Or(string(a.ID), "null") == "null")
}

type rpcError struct {
	Code    int
	Message string
}

func (e *rpcError) Error() string { return fmt.Sprintf("error %d: %.300s", e.Code, e.Message) }

type implementation struct {
	Name    string `json:"name"`
	Version string `json:"version"`
}

type params struct {
	Revision     string          `json:"protocolVersion,omitempty"`
	Capabilities *struct{}       `json:"capabilities,omitempty"`
	Client       *implementation `json:"clientInfo,omitempty"`
	Name         string          `json:"name,omitempty"`
	Arguments    json.RawMessage `json:"arguments,omitempty"`
	Cursor       string          `json:"cursor,omitempty"`
	Meta         *meta           `json:"_meta,omitempty"`
}

type meta struct {
	Revision     string         `json:"io.modelcontextprotocol/protocolVersion"`
	Capabilities struct{}       `json:"io.modelcontextprotocol/clientCapabilities"`
	Client       implementation `json:"io.modelcontextprotocol/clientInfo"`
}

// session is one connection, in one era.
type session struct {
	link
	timeout time.Duration
	began   time.Time
	lastID  int

	revision, server string
	offersTools      bool
	startup          time.Duration
}

func (p *prober) connect(ctx context.Context, revision string) *session {
	s := &session{link: &endpoint{url: p.URL, token: p.Token}, timeout: p.Timeout, began: time.Now(), revision: revision}
	if p.Command != "" {
		s.link = start(ctx, p.Command)
	}
	return s
}

func (s *session) modern() bool { return s.revision == modernRevision }

func self() implementation { return implementation{"glovebox-verify", version.Number} }

func (s *session) call(ctx context.Context, method string, p params) (json.RawMessage, error) {
	if s.lastID++; s.modern() {
		p.Meta = &meta{Revision: s.revision, Client: self()}
	}
	encoded, err := json.Marshal(p)
	if err != nil {
		return nil, err
	}
	body := fmt.Appendf(nil, `{"jsonrpc":"2.0","id":%d,"method":%q,"params":%s}`, s.lastID, method, encoded)
	return s.send(ctx, outgoing{body, strconv.Itoa(s.lastID), method, p.Name, s.revision}, s.timeout)
}

func (s *session) sendBroken(ctx context.Context) error {
	_, err := s.send(ctx, outgoing{[]byte(`{"jsonrpc":"2.0","method":`), "null", "ping", "", s.revision}, min(s.timeout, 2*time.Second))
	return err
}

func (s *session) send(ctx context.Context, m outgoing, patience time.Duration) (json.RawMessage, error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	switch a, err := s.exchange(ctx, m); {
	case errors.Is(err, context.DeadlineExceeded):
		return nil, fmt.Errorf("no answer within %v", patience)
	case err != nil || a == nil:
		return nil, err
	case a.Error != nil:
		return nil, a.Error
	case len(a.Result) == 0 || a.Result[0] != '{':
		return nil, errors.New("the answer has neither an error nor an object as its result")
	default:
		return a.Result, nil
	}
}

// greeting is what both handshakes answer.
type greeting struct {
	ProtocolVersion   string
	SupportedVersions []string
	Capabilities      *struct{ Tools *struct{} }
	ServerInfo        implementation
}

func (s *session) greet(ctx context.Context, method string, p params) (g greeting, err error) {
	result, err := s.call(ctx, method, p)
	if s.startup = time.Since(s.began); err != nil {
		return g, err
	}
	if err := json.Unmarshal(result, &g); err != nil || g.Capabilities == nil {
		return g, cmp.Or(err, errors.New("the answer lacks capabilities"))
	}
	if s.offersTools = g.Capabilities.Tools != nil; g.ServerInfo.Name != "" {
		s.server = fmt.Sprintf("%.100s %.40s", g.ServerInfo.Name, g.ServerInfo.Version)
	}
	return g, nil
}

func (s *session) initialize(ctx context.Context) error {
	g, err := s.greet(ctx, "initialize", params{Revision: olderRevisions[0], Capabilities: &struct{}{}, Client: new(self())})
	switch {
	case err != nil:
		return err
	case !slices.Contains(olderRevisions, g.ProtocolVersion):
		return fmt.Errorf("it chose the revision %.40q, which no client knows", g.ProtocolVersion)
	case s.server == "":
		return errors.New("the answer lacks serverInfo")
	}
	s.revision = g.ProtocolVersion
	const method = "notifications/initialized"
	_, err = s.send(ctx, outgoing{body: []byte(`{"jsonrpc":"2.0","method":"` + method + `"}`), method: method, revision: s.revision}, s.timeout)
	return err
}

func (s *session) discover(ctx context.Context) error {
	g, err := s.greet(ctx, "server/discover", params{})
	if err == nil && !slices.Contains(g.SupportedVersions, modernRevision) {
		err = fmt.Errorf("its supportedVersions lack %s", modernRevision)
	}
	return err
}

func (s *session) listTools(ctx context.Context) (tools []tool, err error) {
	const mostPages = 100
	for pages, cursor := 0, ""; s.offersTools && (pages == 0 || cursor != ""); pages++ {
		var page struct {
			Tools      []tool
			NextCursor string
		}
		result, err := s.call(ctx, "tools/list", params{Cursor: cursor})
		if err == nil {
			err = json.Unmarshal(result, &page)
		}
		if err != nil || page.Tools == nil || pages == mostPages {
			return tools, cmp.Or(err, errors.New("the answer lacks tools, or its pages do not end"))
		}
		tools, cursor = append(tools, page.Tools...), page.NextCursor
	}
	return tools, nil
}

var errToolFailed = errors.New("the tool reported an error")

func (s *session) callTool(ctx context.Context, name string, arguments json.RawMessage) error {
	result, err := s.call(ctx, "tools/call", params{Name: name, Arguments: json.RawMessage(cmp.Or(string(arguments), "{}"))})
	var outcome struct {
		IsError bool
		Content json.RawMessage
	}
	if err == nil {
		err = json.Unmarshal(result, &outcome)
	}
	if outcome.IsError {
		return fmt.Errorf("%w: %.300s", errToolFailed, outcome.Content)
	}
	return err
}
