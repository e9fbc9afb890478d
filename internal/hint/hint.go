// Package hint attaches the user's next step to an error.
//
// The front doors print the cause on one line and the hint on the next. Packages
// that may not import this one take part by giving an error a Hint method.
package hint

import (
	"errors"
	"fmt"
)

// Wrap returns err with next as the step that the user should take.
func Wrap(err error, next string) error {
	if err == nil {
		return nil
	}
	return &hinted{error: err, next: next}
}

// Errorf is [fmt.Errorf] with a next step.
func Errorf(next, format string, args ...any) error {
	return Wrap(fmt.Errorf(format, args...), next)
}

// From returns the outermost hint in err's chain, or "".
func From(err error) string {
	var h interface{ Hint() string }
	if errors.As(err, &h) {
		return h.Hint()
	}
	return ""
}

type hinted struct {
	error
	next string
}

func (h *hinted) Hint() string  { return h.next }
func (h *hinted) Unwrap() error { return h.error }
