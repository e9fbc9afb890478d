package reduce

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"glovebox/internal/testenv/capetest"
)

// outline gives each finding one line.
func outline(r Report) string {
	var b strings.Builder
	fmt.Fprintln(&b, *r.Score, r.Families, r.NotSeen)
	for _, s := range r.Signatures {
		fmt.Fprintln(&b, s.Severity, s.Name, s.Attack)
	}
	for _, i := range r.IOCs {
		fmt.Fprintln(&b, i.Source, i.Type, i.Value, i.Count)
	}
	for _, s := range r.Config {
		fmt.Fprintln(&b, s.Family, s.Key, s.Value)
	}
	for _, f := range r.Dropped {
		fmt.Fprintf(&b, "%.4s %d %q %t\n", f.SHA256, f.Size, f.Path, f.Payload)
	}
	for _, p := range r.Processes {
		fmt.Fprintln(&b, p.Depth, p.PID, p.Name, p.CommandLine)
	}
	return b.String()
}

func TestReadsBothServersReports(t *testing.T) {
	for report, want := range map[string]string{
		capetest.Report: `8.5 [ExampleStealer] []
low queries_locale []
high injection [T1055 T1055.002]
config ipv4 203.0.113.9 1
host ipv4 198.51.100.42 2
dns domain gate.example.net 3
dns ipv6 2001:db8::42 1
http url http://gate.example.net/in 1
host ipv4 192.0.2.7 1
ExampleStealer C2 203.0.113.9:8443
ExampleStealer Version 1.2.3.4
ExampleStealer Install.file run.zip
bbbb 4096 "" true
aaaa 512 "C:\\Users\\Public\\a.dll" false
0 2100 invoice.exe C:\Temp\invoice.exe
1 2200 cmd.exe cmd /c start http://gate.example.net/in
`,
		capetest.CuckooReport: `8.5 [ExampleStealer] []
high injection [T1055]
host ipv4 198.51.100.42 1
dns domain gate.example.net 2
http url https://gate.example.net/in 1
config ipv4 203.0.113.9 1
ExampleStealer cnc 203.0.113.9
aaaa 512 "C:\\a.dll" false
0 2100 invoice.exe invoice.exe
`} {
		r := Read(strings.NewReader(report), "1")
		if diff := cmp.Diff(want, outline(r)); diff != "" {
			t.Error(diff)
		}
		for _, i := range r.IOCs {
			if at := report[i.Offset:][:i.Length]; !strings.Contains(at, i.Value) && !strings.HasSuffix(i.Value, at) {
				t.Errorf("%s is said to be at %q", i.Value, at)
			}
		}
	}
}

func TestZeroNeedsARunThatWasSeen(t *testing.T) {
	const ran = `"behavior": {"processtree": [{"pid": 1}]}`
	for report, want := range map[string]string{
		``:                                    "failure",
		`{}`:                                  "failure",
		`null`:                                "failure",
		`{"malscore": 0.0, "signatures": []}`: "failure",
		`{"malscore": 0, "malstatus": "Failed", ` + ran + `}`:                                                        "failure",
		`{"malscore": 0, ` + ran + `, "signatures": [{"na`:                                                           "failure",
		`{"malscore": 0, "network": {"hosts": ["192.0.2.1", "192.0.2.1`:                                              "report_partial",
		`{"malscore": 9, ` + ran + `, "sign`:                                                                         "9 report_partial",
		`{"malscore": 10, "detections": "Old"}`:                                                                      "10 no_behaviour",
		`{"malscore": NaN, ` + ran + `}`:                                                                             "no_score",
		`{"malscore": 0, "network": [], "signatures": {}, "CAPE": 3, ` + ran + `}`:                                   "0",
		`{"malscore": 0, ` + ran + `, "dropped": [` + strings.Repeat(`{"sha256": "a"},`, most) + `{"sha256": "a"}]}`: "list_cut",
	} {
		r := Read(strings.NewReader(report), "1")
		var got []string
		if r.Score != nil {
			got = append(got, fmt.Sprint(*r.Score))
		}
		if r.Failure != "" {
			got = append(got, "failure")
		}
		for _, gap := range r.NotSeen {
			got = append(got, gap.Code)
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%.80s: got %q, want %q", report, got, want)
		}
	}
}

func FuzzRead(f *testing.F) {
	f.Add(capetest.Report)
	f.Add(capetest.CuckooReport)
	f.Add(`{"CAPE": {"configs": [{"x": ` + strings.Repeat("[", 1000))
	f.Fuzz(func(t *testing.T, report string) {
		if r := Read(strings.NewReader(report), "1"); r.Failure != "" && r.Score != nil {
			t.Errorf("a failure has the score %v", *r.Score)
		}
	})
}
