package capetest

import (
	"fmt"
	"io"
	"strings"
)

// What [Report] and [CuckooReport] say. The addresses are reserved for documentation.
const (
	Score   = 8.5
	Family  = "ExampleStealer"
	Address = "198.51.100.42"
	Domain  = "gate.example.net"
)

// Report is an invented report in CAPE's shape.
const Report = `{
 "info": {"id": 1, "route": "none"},
 "behavior": {
  "processes": [{"process_id": 2100, "calls": [{"api": "NtClose", "arguments": [{"value": "a \"} ] \\"}], "time": NaN}]}],
  "processtree": [{"name": "invoice.exe", "pid": 2100, "children": [
    {"name": "cmd.exe", "pid": 2200, "children": [], "environ": {"CommandLine": "cmd /c start http://gate.example.net/in"}}],
   "environ": {"CommandLine": "C:\\Temp\\invoice.exe"}}]},
 "CAPE": {
  "payloads": [{"name": "bb", "sha256": "bbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbb", "size": 4096, "type": "data"}],
  "configs": [{"ExampleStealer": {"C2": [["203.0.113.9:8443"]], "Version": ["1.2.3.4"], "Install": {"file": "run.zip"}},
   "_associated_config_hashes": [{"md5": "00"}]}]},
 "dropped": [{"name": ["a.dll"], "guest_paths": ["C:\\Users\\Public\\a.dll"], "size": 512, "type": "PE32",
  "sha256": "aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa", "md5": "aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa"}],
 "network": {
  "hosts": [{"ip": "198.51.100.42", "hostname": "", "ports": [80]}, {"ip": "239.255.255.250"}],
  "domains": [{"domain": "gate.example.net", "ip": "198.51.100.42"}],
  "dns": [{"request": "42.100.51.198.in-addr.arpa", "type": "PTR", "answers": []},
   {"request": "Gate.Example.NET", "type": "AAAA", "answers": [{"type": "AAAA", "data": "2001:db8::42"}]}],
  "http": [{"host": "gate.example.net", "port": 80, "uri": "http://gate.example.net/in", "method": "POST"}],
  "dead_hosts": [["192.0.2.7", 443]]},
 "signatures": [
  {"name": "queries_locale", "description": "Asks for the keyboard layout", "severity": 1, "families": []},
  {"name": "injection", "description": "Writes to another process", "severity": 3, "families": []}],
 "ttps": [{"signature": "injection", "ttps": ["T1055.002", "T1055"], "mbcs": ["E1055"]}],
 "detections": [{"family": "ExampleStealer", "details": [{"Yara": "bb"}]}],
 "malscore": 8.5,
 "malstatus": "Malicious"
}`

// CuckooReport is an invented report in Cuckoo 2's shape.
const CuckooReport = `{
 "info": {"id": 1, "score": 8.5},
 "signatures": [{"name": "injection", "description": "Writes to another process", "severity": 3,
  "ttp": {"T1055": {"short": "Process Injection"}}, "families": ["ExampleStealer"], "marks": [], "markcount": 0}],
 "network": {"hosts": ["198.51.100.42"], "domains": [{"domain": "gate.example.net", "ip": ""}],
  "https_ex": [{"protocol": "https", "host": "gate.example.net", "uri": "/in"}]},
 "metadata": {"cfgextr": [{"cnc": ["203.0.113.9"], "family": "ExampleStealer"}]},
 "dropped": [{"name": "aaaa_a.dll", "filepath": "C:\\a.dll", "size": 512,
  "sha256": "aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa"}],
 "behavior": {"processtree": [{"pid": 2100, "process_name": "invoice.exe", "command_line": "invoice.exe", "children": []}]}
}`

// Large returns a [Task.Stream] for [Report] grown to size bytes: half by API calls, and half
// by a single string.
func Large(size int) func(io.Writer) {
	const call = `{"api": "NtReadFile", "status": true, "arguments": [{"name": "Buffer", "value": "MZ\\x90 \"[{"}]},`
	before, after, _ := strings.Cut(Report, `"calls": [`)
	return func(w io.Writer) {
		repeat := func(piece string) {
			block := []byte(strings.Repeat(piece, 64<<10/len(piece)))
			for n := 0; n < size/2; n += len(block) {
				_, _ = w.Write(block) // a client that hangs up is the test's to notice
			}
		}
		fmt.Fprint(w, `{"strings": "`)
		repeat("A")
		fmt.Fprint(w, `",`, before[1:], `"calls": [`)
		repeat(call)
		fmt.Fprint(w, after)
	}
}
