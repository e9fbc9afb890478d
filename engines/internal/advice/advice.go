// Package advice gives an engine's error the user's next step.
package advice

import "fmt"

// Errorf is [fmt.Errorf] with a next step, which the front doors find by its Hint method.
func Errorf(next, format string, args ...any) error {
	return &advised{fmt.Errorf(format, args...), next}
}

type advised struct {
	error
	next string
}

func (a *advised) Hint() string  { return a.next }
func (a *advised) Unwrap() error { return a.error }
