package tools

import (
	"glovebox/engines/sast"
	"glovebox/internal/call"
)

var scanner sast.Scanner

func scanOptions(c *call.Call, dir string) (sast.Options, error) {
	return sast.Options{ExcludeDirs: c.Project().ExcludeDirs}, nil
}
