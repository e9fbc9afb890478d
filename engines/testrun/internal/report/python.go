package report

import (
	"cmp"
	"encoding/xml"
	"strings"
)

var (
	pytestPlace    = pattern(`(?m)^(\S.*\.py):(\d+): `)
	tracebackPlace = pattern(`File "([^"]+)", line (\d+)`)
	pytestCause    = pattern(`(?m)^E +(\w*(?:Error|Exception)\b.*)$`)
	unittestHead   = pattern(`^(?:FAIL|ERROR|UNEXPECTED SUCCESS): (.*)`)
	unittestEnd    = pattern(`(?m)^-{70}\nRan (\d+) tests? in .*\n\n(?:OK|FAILED|NO TESTS RAN)(.*)`)
	unittestCount  = pattern(`(?:skipped|expected failures)=(\d+)`)
)

type junitProblem struct {
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

// Pytest reads JUnit XML of the xunit1 family.
func Pytest(o Output) (r Report) {
	var doc struct {
		Cases []struct {
			Name    string        `xml:"name,attr"`
			File    string        `xml:"file,attr"`
			Failure *junitProblem `xml:"failure"`
			Error   *junitProblem `xml:"error"`
			Skipped *junitProblem `xml:"skipped"`
		} `xml:"testsuite>testcase"`
	}
	_ = xml.Unmarshal(o.File, &doc) // what came before a fault still counts
	for _, c := range doc.Cases {
		problem := cmp.Or(c.Failure, c.Error)
		switch {
		case problem != nil:
			f := Failure{Test: c.Name, Message: clip(problem.Message), Unloaded: problem.Message == "collection failure"}
			if causes := pytestCause().FindAllStringSubmatch(problem.Text, -1); f.Unloaded && causes != nil {
				f.Message = clip(causes[len(causes)-1][1])
			}
			f.Missing = Missing(f.Message)
			o.locate(&f, o.Root, [][]string{{"", c.File, ""}})
			o.locate(&f, o.Root, pytestPlace().FindAllStringSubmatch(problem.Text, -1))
			if f.Unloaded {
				o.locate(&f, o.Root, tracebackPlace().FindAllStringSubmatch(problem.Text, -1))
			}
			r.Failures = append(r.Failures, f)
		case c.Skipped != nil:
			r.Skipped++
		case c.Name != "":
			r.Passed++
		}
	}
	return r
}

// Unittest reads the text that unittest writes to stderr.
func Unittest(o Output) (r Report) {
	ends := unittestEnd().FindAllStringSubmatchIndex(o.Stderr, -1)
	if ends == nil {
		if strings.Contains(o.Stderr, "in loadTestsFromName") {
			f := o.traceback("import", o.Stderr[strings.LastIndex(o.Stderr, "in loadTestsFromName"):])
			f.Unloaded = true
			r.Failures = append(r.Failures, f)
		}
		return r
	}
	end := ends[len(ends)-1]
	failed := map[string]bool{} // a test with subtests can fail many times
	for _, block := range strings.Split(o.Stderr[:end[0]], strings.Repeat("=", 70)+"\n")[1:] {
		if head := unittestHead().FindStringSubmatch(block); head != nil {
			f := o.traceback(head[1], block)
			f.Unloaded = strings.Contains(head[1], "unittest.loader._FailedTest")
			r.Failures = append(r.Failures, f)
			if test, _, _ := strings.Cut(head[1], ")"); !strings.HasPrefix(test, "setUp") && !strings.HasPrefix(test, "tearDown") {
				failed[test] = true
			}
		}
	}
	for _, m := range unittestCount().FindAllStringSubmatch(o.Stderr[end[4]:end[5]], -1) {
		r.Skipped += number(m[1])
	}
	r.Passed = max(number(o.Stderr[end[2]:end[3]])-len(failed)-r.Skipped, 0)
	return r
}

// traceback takes the message from after the last frame, where the indenting stops.
func (o Output) traceback(test, text string) Failure {
	f := Failure{Test: test}
	o.locate(&f, o.Root, tracebackPlace().FindAllStringSubmatch(text, -1))
	_, rest, _ := strings.Cut(text[strings.LastIndex(text, "\n  File \"")+1:], "\n")
	for strings.HasPrefix(rest, " ") {
		_, rest, _ = strings.Cut(rest, "\n")
	}
	f.Message = clip(rest)
	f.Missing = Missing(f.Message)
	return f
}
