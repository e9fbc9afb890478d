package pe

import (
	"bytes"
	"crypto/md5"
	"encoding/binary"
	"fmt"

	"glovebox/engines/triage/internal/sample"
	"glovebox/engines/triage/report"
)

// rich hashes the header that Microsoft's linker leaves in the DOS stub.
func (f *file) rich() {
	const dosHeader, longestStub, danS = 0x40, 64 << 10, 0x536e6144
	stub := f.data.LE(0, min(f.start, longestStub))
	end := int64(bytes.LastIndex(stub.Bytes, []byte("Rich")))
	key := stub.U32(end + 4)
	for start := end - 4; start >= dosHeader; start -= 4 {
		if stub.U32(start)^key != danS {
			continue
		}
		var plain []byte
		for at := start; at < end; at += 4 {
			plain = binary.LittleEndian.AppendUint32(plain, uint32(stub.U32(at)^key))
		}
		f.Hashes.Rich = fmt.Sprintf("%x", md5.Sum(plain))
		f.Identity.Compiler = fmt.Sprintf("Microsoft Visual C++ (linker %d.%d)", f.optional.U8(2), f.optional.U8(3))
		return
	}
}

func (f *file) debug() {
	const entrySize, mostEntries, codeView = 28, 64, 2
	table, ok := f.locate(dirDebug, "debug directory")
	if !ok {
		return
	}
	for i := range min(f.directory(dirDebug).Size/entrySize, mostEntries) {
		r := f.data.LE(table+i*entrySize, entrySize)
		switch at := r.U32(24); {
		case r.U32(12) != codeView:
		case f.data.Is(at, "RSDS"):
			f.Identity.PDBPath = f.data.String(at + 24)
		case f.data.Is(at, "NB10"):
			f.Identity.PDBPath = f.data.String(at + 16)
		}
	}
}

func (f *file) tls() {
	const mostCallbacks = 256
	dir, ok := f.locate(dirTLS, "TLS directory")
	if !ok {
		return
	}
	list := f.offset(int64(f.data.LE(dir, 4*f.word).Uint(3*f.word, f.word) - f.base))
	for i := int64(0); list >= 0; i++ {
		at := list + i*f.word
		address := f.data.LE(at, f.word).Uint(0, f.word)
		if address == 0 {
			return
		}
		if i == mostCallbacks {
			f.Capped("TLS callbacks", mostCallbacks)
			return
		}
		f.Identity.TLSCallbacks = append(f.Identity.TLSCallbacks, report.Callback{Address: sample.Hex(address), Offset: at})
		f.Trait("tls-callback", at)
	}
}
