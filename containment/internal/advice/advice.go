// Package advice makes errors that carry the user's next step in a Hint method.
package advice

import "fmt"

// Errorf is [fmt.Errorf] with a next step.
func Errorf(next, format string, args ...any) error {
	return advised{fmt.Errorf(format, args...), next}
}

type advised struct {
	error
	next string
}

func (a advised) Hint() string  { return a.next }
func (a advised) Unwrap() error { return a.error }
