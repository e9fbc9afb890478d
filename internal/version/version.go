// Package version says which build this is.
package version

// Number is the release. A packager overrides it with the linker's -X flag.
var Number = "0.1.0"
