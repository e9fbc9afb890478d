//go:build full

package main

import (
	"encoding/json"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"glovebox/engines/search"
	"glovebox/internal/testenv"
	"glovebox/internal/tools"
)

// BenchmarkSearch indexes Python's standard library, and then asks it each labelled query over MCP.
func BenchmarkSearch(b *testing.B) {
	const library = "/usr/lib/python3.11"
	labelled, err := os.ReadFile("testdata/stdlib-queries.tsv")
	if _, missing := os.Stat(library + "/os.py"); err != nil || missing != nil {
		testenv.Unavailable(b, "needs Python 3.11's library in %s", library)
	}
	s := newSite(b)
	s.run("log", "tail") // makes the state directory
	first := costOf(b, s.command("--workspace", library, "search", "anything"))
	client := s.serve("--workspace", library)

	var times []time.Duration
	asked, right := map[string]float64{}, map[string]float64{}
	for line := range strings.Lines(string(labelled)) {
		fields := strings.Split(strings.TrimSpace(line), "\t")
		if len(fields) != 3 {
			continue
		}
		kind, answers := fields[0], strings.Fields(fields[2])
		arguments, _ := json.Marshal(tools.SearchInput{Query: fields[1], Mode: "skeleton"})
		var r search.Report
		began := time.Now()
		client.call("mcp_search_code", string(arguments), &r)
		times = append(times, time.Since(began))
		asked[kind]++
		if slices.ContainsFunc(r.Results, func(hit search.Result) bool { return slices.Contains(answers, hit.Path+":"+hit.Symbol) }) {
			right[kind]++
		} else {
			b.Log("missed:", fields[1])
		}
	}
	slices.Sort(times)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(first.wall, "first-index-s")
	b.ReportMetric(first.cpu, "first-index-cpu-s")
	b.ReportMetric(first.memory, "first-index-MB")
	b.ReportMetric(times[len(times)/2].Seconds()*1000, "median-ms")
	b.ReportMetric(times[len(times)*95/100].Seconds()*1000, "p95-ms")
	b.ReportMetric(medianApart(5, func() { s.run("--workspace", library, "search", "urlparse") }).Seconds()*1000, "command-ms")
	b.ReportMetric(100*right["name"]/asked["name"], "%-by-name")
	b.ReportMetric(100*right["description"]/asked["description"], "%-by-description")
	b.ReportMetric(100*(right["name"]+right["description"])/float64(len(times)), "%-in-top-five")
}
