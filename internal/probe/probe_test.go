package probe

import (
	"bufio"
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"
)

func TestMain(m *testing.M) {
	if fault, ok := os.LookupEnv("PROBE_TEST_FAULT"); ok {
		serveWith(fault)
		return
	}
	m.Run()
}

// serveWith is a small server that is sound but for one fault. A fault that starts with { is
// its tool's input schema.
func serveWith(fault string) {
	with := func(name, faulty, sound string) string {
		return map[bool]string{true: faulty, false: sound}[fault == name]
	}
	failure := func(code int) string { return fmt.Sprintf(`"error":{"code":%d,"message":"no"}`, code) }
	schema := `{"type":"object","properties":{}}`
	if strings.HasPrefix(fault, "{") {
		schema = fault
	}
	fmt.Print(with("banner", "starting\n", ""))
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		var m struct {
			ID     json.RawMessage
			Method string
			Params struct{ Name string }
		}
		if json.Unmarshal(lines.Bytes(), &m) != nil {
			m.ID, m.Method = []byte("null"), "broken"
		}
		if m.Params.Name == "launch" || fault == "fragile" && m.Method == "broken" {
			os.Exit(3)
		}
		reply, known := map[string]string{
			"initialize":      `"result":{"protocolVersion":"` + with("revision", "1999-01-01", "2025-06-18") + `","capabilities":{"tools":{}},"serverInfo":{"name":"small"}}`,
			"server/discover": with("deaf to discover", "", with("old", failure(methodNotFound), `"result":{"supportedVersions":["2026-07-28"],"capabilities":{"tools":{}}}`)),
			"ping":            with("no ping", failure(methodNotFound), `"result":{}`),
			"tools/list":      `"result":{"tools":[{"name":"` + with("dots", "a.b", "launch") + `","inputSchema":` + schema + `}]}`,
			"tools/call":      with("any tool", `"result":{"content":[]}`, failure(invalidParams)),
			"broken":          with("mute", "", failure(parseError)),
		}[m.Method]
		if !known {
			reply = cmp.Or(with("wrong code", failure(-32000), ""), failure(methodNotFound))
		}
		if m.ID != nil && reply != "" {
			fmt.Printf(`{"jsonrpc":"2.0","id":%s,%s}`+"\n", m.ID, reply)
		}
	}
}

func failed(t *testing.T, target Target) string {
	t.Helper()
	r, err := Run(t.Context(), target)
	var names []string
	for _, c := range r.Checks {
		if !c.Passed {
			names = append(names, c.Name)
		}
	}
	if err != nil || r.Passed != (names == nil) {
		t.Errorf("got %+v, %v", r, err)
	}
	return strings.Join(names, " ")
}

func small(fault string) Target {
	return Target{Command: fmt.Sprintf("PROBE_TEST_FAULT='%s' %s", fault, os.Args[0]), Timeout: 20 * time.Second}
}

func TestEachFaultFailsItsOwnCheck(t *testing.T) {
	const object = `{"type":"object","properties":{"a":%s}}`
	for fault, want := range map[string]string{
		"": "", "old": "", "banner": "stdout_clean", "revision": "handshake_initialize", "no ping": "ping latency broken_json",
		"wrong code": "unknown_method", "any tool": "unknown_tool", "mute": "broken_json", "fragile": "broken_json", "dots": "schemas_portable",
		`{"type":"string"}`: "schemas_valid", `{"type":"object"}`: "schemas_portable", `{"type":"object","properties":{},"oneOf":[{}]}`: "schemas_portable",
		fmt.Sprintf(object, `{"type":"str"}`): "schemas_valid", fmt.Sprintf(object, `{"$ref":"#/$defs/b"}`): "schemas_valid", fmt.Sprintf(object, `{"required":true}`): "schemas_valid",
		fmt.Sprintf(object, `{"type":["null","string"]}`): "schemas_portable", fmt.Sprintf(object, `{"type":"array"}`): "schemas_portable", fmt.Sprintf(object, `true`): "schemas_portable",
	} {
		t.Run(fault, func(t *testing.T) {
			t.Parallel()
			if got := failed(t, small(fault)); got != want {
				t.Errorf("got %q, want %q", got, want)
			}
		})
	}
}

func TestServersThatDoNotAnswer(t *testing.T) {
	t.Parallel()
	deaf := small("deaf to discover")
	deaf.Timeout = 3 * time.Second
	for want, target := range map[string]Target{"handshake_discover": deaf, "handshake_initialize handshake_discover": {Command: "no-such-program", Timeout: time.Minute}} {
		if got := failed(t, target); got != want {
			t.Errorf("%s: got %q, want %q", target.Command, got, want)
		}
	}
}

// The small server dies if its tool is called, so every other test shows that none is.
func TestAToolIsCalledOnlyOnRequest(t *testing.T) {
	target := small("")
	target.Call = "launch"
	if got := failed(t, target); !strings.HasPrefix(got, "tool_call") {
		t.Errorf("got %q", got)
	}
}
