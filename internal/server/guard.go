package server

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"

	"github.com/mark3labs/mcp-go/mcp"
	mcpserver "github.com/mark3labs/mcp-go/server"

	"glovebox/internal/call"
)

// maxStreams bounds the event streams that one caller holds open.
const maxStreams = 256

// guarded checks Host and Origin, for every route and method.
func (t *team) guarded(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		origin := r.Header.Get("Origin")
		listed := origin != "" && t.listsOrigin(origin)
		if listed {
			w.Header().Set("Access-Control-Allow-Origin", origin)
			w.Header().Set("Access-Control-Expose-Headers", "Mcp-Session-Id, WWW-Authenticate, Retry-After")
			w.Header().Set("Vary", "Origin")
		}
		switch {
		case !t.knowsHost(r.Host):
			refuse(w, http.StatusForbidden, nil, fmt.Sprintf("this server is not known as %.100q; the operator can add that to allowed_hosts in [http]", r.Host))
		case origin != "" && !t.acceptsOrigin(origin, r.Host):
			refuse(w, http.StatusForbidden, nil, fmt.Sprintf("pages of %.100q may not call this server; the operator can add that to allowed_origins in [http]", origin))
		case t.stopping.Load():
			refuse(w, http.StatusServiceUnavailable, nil, "the server is stopping; try again when it is back")
		case listed && r.Method == http.MethodOptions:
			w.Header().Set("Access-Control-Allow-Methods", "GET, POST, DELETE")
			w.Header().Set("Access-Control-Allow-Headers", r.Header.Get("Access-Control-Request-Headers"))
			w.WriteHeader(http.StatusNoContent)
		default:
			next.ServeHTTP(w, r)
		}
	})
}

// serveMCP reads the message itself, to refuse a long or slow one clearly, and hands it on.
func (t *team) serveMCP(w http.ResponseWriter, r *http.Request, c *caller, transport http.Handler) {
	body, err := io.ReadAll(io.LimitReader(r.Body, maxLine+1))
	var message struct {
		Method mcp.MCPMethod
		Params struct {
			Meta json.RawMessage `json:"_meta"`
		}
	}
	_ = json.Unmarshal(body, &message) // the transport answers what is not JSON
	sessionless := r.URL.Path == "/mcp" && (r.Header.Get(mcpserver.HeaderKeySessionID) == "" || bytes.Contains(message.Params.Meta, []byte("protocolVersion")))
	switch {
	case len(body) > maxLine:
		why := c.env.Refuse(r.Context(), c.request, "(unread)", nil, fmt.Errorf("the message is longer than %d bytes; keep a call's arguments under %d, and send samples to /evidence", maxLine, call.MaxArguments))
		refuse(w, http.StatusRequestEntityTooLarge, body, why.Error())
		return
	case errors.Is(err, os.ErrDeadlineExceeded):
		refuse(w, http.StatusRequestTimeout, body, fmt.Sprintf("the message did not arrive within the read time-out of %v", t.settings.ReadTimeout))
		return
	case err != nil:
		refuse(w, http.StatusBadRequest, body, "the message was cut off")
		return
	case message.Method == "notifications/cancelled" && sessionless:
		// Its id could be that of any client with this token. Such a client cancels by hanging up.
		w.WriteHeader(http.StatusAccepted)
		return
	case r.Method == http.MethodGet || message.Method == mcp.MethodSubscriptionsListen:
		defer c.open.Add(-1)
		if c.open.Add(1) > maxStreams {
			refuse(w, http.StatusTooManyRequests, body, fmt.Sprintf("this token has %d streams open; close some", maxStreams))
			return
		}
		ctx, cancel := context.WithCancel(r.Context())
		defer cancel()
		defer context.AfterFunc(c.streams, cancel)()
		r = r.WithContext(ctx)
	}
	liftReadDeadline(w)
	r.Body = io.NopCloser(bytes.NewReader(body))
	transport.ServeHTTP(w, r)
}

// refuse answers with a JSON-RPC error, which MCP clients show. request is as much as was read.
func refuse(w http.ResponseWriter, status int, request []byte, why string) {
	writeJSON(w, status, mcp.NewJSONRPCError(requestID(request), mcp.INVALID_REQUEST, why, nil))
}

func writeJSON[T any](w http.ResponseWriter, status int, value T) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(value) // the caller has hung up
}
