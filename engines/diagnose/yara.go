package diagnose

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"glovebox/engines/internal/advice"
	"glovebox/sandbox"
)

const (
	filesDir = "files"
	// batchBytes bounds the files that share a container, where they are held in memory.
	batchBytes = 1 << 30
	maxHits    = 32
)

// Scan is what rules found in a list of files.
type Scan struct {
	Files []ScannedFile // in the order given
	Place sandbox.Place
}

// ScannedFile is what rules found in one file.
type ScannedFile struct {
	Matches []Match
	// Problem is why the file may not have been scanned to its end, or "".
	Problem string
}

// Match is one rule that matched.
type Match struct {
	Rule   string
	Source string // the rule file that has or includes it
	Tags   []string
	Hits   []Hit // the first 32
}

// Hit is where one of a rule's strings is.
type Hit struct {
	Identifier     string
	Offset, Length int64
}

var (
	matchLine = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^r(\d+):(\w+) \[([\w,]*)\] /input/files/(\d+)$`) })
	hitLine   = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^0x([0-9a-f]+):(\d+):(\$\w*)`) })
	errorLine = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?m)^error scanning /input/files/(\d+): (.*)$`) })
)

// Scan runs the rules over files, whose names are not used. They share one container, up
// to 1 GiB at a time. Rules that do not compile are an error.
func (r *Rules) Scan(ctx context.Context, runner sandbox.Runner, files []sandbox.Input, limits sandbox.Limits) (Scan, error) {
	image, err := Locate(ctx, runner, "yara")
	if err != nil {
		return Scan{}, err
	}
	scan := Scan{Files: make([]ScannedFile, len(files))}
	for first := 0; first < len(files); {
		end, size := first+1, files[first].Size
		for ; end < len(files) && size+files[end].Size <= batchBytes; end++ {
			size += files[end].Size
		}
		result, err := runner.Run(ctx, r.batch(image, files[first:end], limits))
		if err == nil {
			err = r.interpret(result, scan.Files[first:end])
		}
		if err != nil {
			return Scan{}, err
		}
		scan.Place, first = result.Place, end
	}
	return scan, nil
}

func (r *Rules) batch(image string, files []sandbox.Input, limits sandbox.Limits) sandbox.Spec {
	// Lengths are asked for in place of text, so that no byte of a sample is in the output.
	argv := []string{"yara", "--no-warnings", "--print-namespace", "--print-tags", "--print-string-length", "--threads=2"}
	spec := sandbox.Spec{Image: image, Inputs: r.inputs(), Limits: limits, Argv: slices.Concat(argv, r.arguments(), []string{sandbox.InputDir + "/" + filesDir})}
	spec.Limits.Output = 64 << 20
	for i, f := range files {
		f.Name = fmt.Sprint(filesDir, "/", i)
		spec.Inputs = append(spec.Inputs, f)
	}
	return spec
}

func (r *Rules) interpret(result sandbox.Result, files []ScannedFile) error {
	stderr := strings.ReplaceAll(string(asText(result.Stderr)), sandbox.InputDir+"/"+rulesDir, "")
	var problem string
	switch {
	case result.TimedOut:
		problem = fmt.Sprintf("yara was stopped after %v", result.Limits.Time)
	case result.OutOfMemory:
		problem = "yara ran out of memory"
	case result.Truncated:
		problem = "yara's output was cut"
	case result.ExitCode == 1 && len(result.Stdout) == 0 && !errorLine().MatchString(stderr):
		return advice.Errorf("correct the rules", "yara: %.1000s", strings.TrimSpace(stderr))
	case result.ExitCode != 0:
		problem = fmt.Sprintf("yara exited with %d", result.ExitCode)
	}
	for i := range files {
		files[i].Problem = problem
	}
	for _, m := range errorLine().FindAllStringSubmatch(stderr, -1) {
		if i, ok := index(m[1], len(files)); ok {
			files[i].Problem = "yara: " + m[2]
		}
	}
	r.readMatches(string(result.Stdout), files)
	return nil
}

func (r *Rules) readMatches(output string, files []ScannedFile) {
	var last *Match
	for line := range strings.SplitSeq(output, "\n") {
		if m := hitLine().FindStringSubmatch(line); m != nil && last != nil && len(last.Hits) < maxHits {
			offset, _ := strconv.ParseInt(m[1], 16, 64) // the pattern has checked the digits
			length, _ := strconv.ParseInt(m[2], 10, 64)
			last.Hits = append(last.Hits, Hit{Identifier: m[3], Offset: offset, Length: length})
		} else if m := matchLine().FindStringSubmatch(line); m != nil {
			source, known := index(m[1], len(r.named))
			if i, ok := index(m[4], len(files)); ok && known {
				tags := strings.FieldsFunc(m[3], func(r rune) bool { return r == ',' })
				files[i].Matches = append(files[i].Matches, Match{Rule: m[2], Source: r.named[source], Tags: tags})
				last = &files[i].Matches[len(files[i].Matches)-1]
			}
		}
	}
}

func index(digits string, length int) (int, bool) {
	i, err := strconv.Atoi(digits)
	return i, err == nil && i < length
}
