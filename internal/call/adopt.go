package call

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"glovebox/internal/results"
	"glovebox/internal/schema"
)

// Adopt makes a stored result this call's own: it takes on that result's status and
// warnings, and returns its other fields.
func (c *Call) Adopt(ctx context.Context, auditID int64) (json.RawMessage, error) {
	body, err := results.Body(ctx, c.DB, auditID)
	if err != nil {
		return nil, err
	}
	meta, fields, err := split(body)
	if err != nil {
		return nil, fmt.Errorf("the stored result of audit entry %d is damaged: %w", auditID, err)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.meta = meta
	return fields, nil
}

// StillOpen makes this call's status say that another call has no outcome yet.
func (c *Call) StillOpen(status Status, id string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.meta.Status = status; status == PendingApproval {
		c.meta.ApprovalID = id
	} else {
		c.meta.JobID = id
	}
}

// split undoes [join].
func split(body []byte) (meta Meta, fields []byte, err error) {
	if !bytes.HasPrefix(body, []byte("{")) {
		return meta, nil, errors.New("not a JSON object")
	}
	if err := json.Unmarshal(body, &meta); err != nil {
		return meta, nil, err
	}
	ofMeta := schema.For[Meta]().Properties
	dec := json.NewDecoder(bytes.NewReader(body))
	_, _ = dec.Token() // Unmarshal has vouched for the syntax
	for dec.More() {
		start := dec.InputOffset()
		key, _ := dec.Token()
		if name, _ := key.(string); ofMeta.Get(name) == nil {
			return meta, append([]byte("{"), bytes.TrimLeft(body[start:], ",")...), nil
		}
		_ = dec.Decode(new(json.RawMessage))
	}
	return meta, []byte("{}"), nil
}
