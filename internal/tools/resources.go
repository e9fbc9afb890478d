package tools

import (
	"context"

	"glovebox/internal/call"
)

// Resource is a document that a client can read.
type Resource struct {
	URI, Name, Description, MIMEType string
	Sets                             []string

	Read func(context.Context, *call.Env) (string, error)
}

// Resources lists every resource.
func Resources() []Resource {
	return []Resource{
		toolIndex,
		containmentState,
	}
}
