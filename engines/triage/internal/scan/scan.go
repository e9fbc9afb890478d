// Package scan is the one pass over a file's bytes. It reads each once, in chunks, and
// gathers hashes, entropy, indicators and phrases in memory that does not grow with the file.
package scan

import (
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/hex"
	"hash"
	"sync"
	"time"

	"glovebox/engines/triage/internal/sample"
	"glovebox/engines/triage/report"
)

const (
	chunkSize = 512 << 10
	// margin is how far a chunk's neighbours are in view: more than the longest
	// indicator takes in its longest encoding.
	margin = 8 << 10
)

// Options say what to look for.
type Options struct {
	Threshold   float64
	CurvePoints int
	Phrases     *Phrases
	NoText      bool      // look for no indicators or phrases
	Deadline    time.Time // zero for none
}

// Scanner holds buffers that serve one file after another.
type Scanner struct {
	window []byte
	text   textScanner
}

// Scan completes facts from the bytes of d, and returns where each phrase first occurs.
func (s *Scanner) Scan(d sample.Data, facts *sample.Facts, o Options) map[string]report.Evidence {
	sums := []hash.Hash{md5.New(), sha1.New(), sha256.New()}
	meter := newEntropyMeter(facts, d.Size(), o)
	s.text.reset(facts, o.Phrases)
	_, inMemory := d.Memory()

	whole := s.chunks(d, facts, o.Deadline, func(v view) {
		var hashing sync.WaitGroup
		hashChunk := func() {
			for _, sum := range sums {
				sum.Write(v.own())
			}
		}
		if inMemory { // too short to repay waking a second thread
			hashChunk()
		} else {
			hashing.Go(hashChunk)
		}
		meter.add(v.own())
		if !o.NoText {
			s.text.scan(v)
		}
		for _, tap := range facts.Taps {
			tap.Chunk(v.base+int64(v.lo), v.own())
		}
		hashing.Wait()
	})
	meter.finish()
	s.text.finish()
	if whole {
		h := &facts.Hashes
		for i, field := range []*string{&h.MD5, &h.SHA1, &h.SHA256} {
			*field = hex.EncodeToString(sums[i].Sum(nil))
		}
		for _, tap := range facts.Taps {
			tap.Done()
		}
	}
	return s.text.hits
}

// view is a chunk, bytes[lo:hi], with its margins. What starts in a margin is another
// chunk's to report.
type view struct {
	bytes  []byte
	base   int64 // the file offset of bytes[0]
	lo, hi int
}

func (v view) own() []byte { return v.bytes[v.lo:v.hi] }

func (v view) owns(off int64) bool { return off >= v.base+int64(v.lo) && off < v.base+int64(v.hi) }

// chunks visits all of d, and reports whether it came to the end.
func (s *Scanner) chunks(d sample.Data, facts *sample.Facts, deadline time.Time, visit func(view)) bool {
	var v view
	for at := int64(0); at < d.Size(); at += chunkSize {
		if at > 0 && !deadline.IsZero() && time.Now().After(deadline) {
			facts.Gap(sample.TimedOut, "time ran out at offset %#x, so there are no hashes and the rest was not seen; raise triage.timeout", at)
			return false
		}
		from, to := max(at-margin, 0), min(at+chunkSize+margin, d.Size())
		if all, ok := d.Memory(); ok {
			v.bytes = all[from:to]
		} else {
			if s.window == nil {
				s.window = make([]byte, chunkSize+2*margin)
			}
			kept := copy(s.window, v.bytes[from-v.base:])
			v.bytes = s.window[:to-from]
			if n, err := d.ReadAt(v.bytes[kept:], from+int64(kept)); n < len(v.bytes)-kept {
				facts.Gap(sample.Unread, "reading failed at offset %#x (%v); if the file is still being written, triage it again", from+int64(kept+n), err)
				return false
			}
		}
		v.base, v.lo, v.hi = from, int(at-from), int(min(at+chunkSize, d.Size())-from)
		visit(v)
	}
	return true
}
