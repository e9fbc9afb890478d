//go:build full

package main

import (
	"encoding/base64"
	"math/rand/v2"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
)

// BenchmarkTriageMail's peer is Python's email package, decoding the attachment and no more.
func BenchmarkTriageMail(b *testing.B) {
	const peer = "import email, sys\nfor p in email.message_from_binary_file(open(sys.argv[1], 'rb')).walk(): p.get_payload(decode=True)"
	attachment := make([]byte, 14_700_000) // 20 MB in base64
	_, _ = rand.NewChaCha8([32]byte{}).Read(attachment)
	mail := []byte("From: a@example.com\r\nSubject: Scan\r\nContent-Type: multipart/mixed; boundary=b\r\n\r\n--b\r\n\r\nAttached.\r\n--b\r\n" +
		"Content-Type: application/octet-stream; name=scan.bin\r\nContent-Transfer-Encoding: base64\r\n\r\n")
	for line := range slices.Chunk(attachment, 57) {
		mail = append(base64.StdEncoding.AppendEncode(mail, line), "\r\n"...)
	}
	s := newSite(b)
	s.write("warm.txt", []byte("The first call makes the state directory."))
	costOf(b, s.command("triage", "warm.txt"))
	s.write("large.eml", append(mail, "--b--\r\n"...))
	ours := costOf(b, s.command("triage", "large.eml"))
	python := costOf(b, exec.Command("/usr/bin/python3", "-c", peer, filepath.Join(s.workspace, "large.eml")))
	b.ReportMetric(ours.wall, "s")
	b.ReportMetric(ours.cpu, "cpu-s")
	b.ReportMetric(python.wall/ours.wall, "x-python")
	b.ReportMetric(ours.memory, "peak-MB")
}
