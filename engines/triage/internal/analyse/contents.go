package analyse

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"glovebox/engines/triage/internal/archive"
	"glovebox/engines/triage/internal/sample"
	"glovebox/engines/triage/internal/wire"
	"glovebox/engines/triage/report"
)

// The limits on what is inside one sample.
const (
	MaxDepth    = 8
	MaxChildren = 10_000
)

// customary are the passwords that samples are passed around under.
var customary = []string{"infected", "malware", "virus"}

var (
	errTooLarge = fmt.Errorf("%w: too large", archive.ErrStop)
	errLate     = fmt.Errorf("%w: out of time", archive.ErrStop)
)

// contents reports on the files inside n, and then on those that it could not reach.
func (r *run) contents(n *node, members archive.Walk, embedded []sample.Part) {
	gaps := new(sample.Facts)
	for _, part := range embedded {
		if !r.admit(n, gaps) {
			break
		}
		r.inPlace(n, part.Span, part.Name, &report.Origin{Kind: part.Kind, Offset: part.Offset}, gaps)
	}
	if members != nil {
		guard(gaps, func() {
			index := 0
			err := members(r.source(n), func(m archive.Member) bool {
				if index++; !r.admit(n, gaps) {
					return false
				}
				r.member(n, m, index, gaps)
				return true
			})
			r.explain(gaps, "the archive", err)
		})
	}
	if len(gaps.NotSeen) > 0 {
		r.send(wire.Message{Number: n.number, Gaps: gaps.NotSeen}, nil)
	}
}

func (r *run) source(n *node) archive.Source {
	s := archive.Source{Data: n.Data, Name: n.name, Passwords: customary}
	if r.Password != "" {
		s.Passwords = slices.Concat([]string{r.Password}, customary)
	}
	for holder := n.parent; holder != nil; holder = holder.parent {
		s.Passwords = slices.Concat(s.Passwords, holder.passwords)
	}
	return s
}

// admit reports whether n may have another child.
func (r *run) admit(n *node, gaps *sample.Facts) bool {
	switch {
	case r.stopped || r.err != nil:
	case n.depth == MaxDepth:
		gaps.Gap(sample.Limit, "it lies %d levels deep, which is the limit, so it was not opened; triage its ref to go on", MaxDepth)
	case r.children == MaxChildren:
		r.stopped = true
		gaps.Gap(sample.Limit, "only the first %d files inside were seen; extract it in a sandbox and triage the folder", MaxChildren)
	case time.Now().After(r.deadline):
		r.explain(gaps, "", errLate)
	default:
		return true
	}
	return false
}

func (r *run) member(parent *node, m archive.Member, index int, gaps *sample.Facts) {
	name := cmp.Or(sample.Text([]byte(m.Name)), "(no name)")
	origin := &report.Origin{Kind: "member", Index: index}
	if m.Read == nil {
		origin.Offset = m.Offset
		r.inPlace(parent, sample.Span{Offset: m.Offset, Size: m.Size}, name, origin, gaps)
		return
	}
	defer r.release(r.scratchUsed)
	d, password, err := r.unpack(m)
	r.explain(gaps, fmt.Sprintf("%.100q", name), err)
	switch {
	case password == "" || slices.Contains(customary, password):
		origin.UnlockedBy = password
	case password == r.Password:
		origin.UnlockedBy = report.GivenPassword
	default:
		origin.UnlockedBy = report.MailPassword
	}
	if err == nil || d.Size() > 0 {
		r.child(&node{Data: d, name: name, parent: parent, origin: origin})
	}
}

// inPlace reports on a child that needs no unpacking. Such children can overlap, so
// they have a budget too.
func (r *run) inPlace(parent *node, span sample.Span, name string, origin *report.Origin, gaps *sample.Facts) {
	d := parent.Slice(span.Offset, span.Size)
	if r.revisited+d.Size() > 3*(r.Size+r.MaxExpanded) {
		r.explain(gaps, fmt.Sprintf("%.100q", name), errTooLarge)
		return
	}
	r.revisited += d.Size()
	r.child(&node{Data: d, name: name, parent: parent, origin: origin})
}

func (r *run) child(n *node) {
	r.children++
	n.number, n.depth = r.children, n.parent.depth+1
	r.file(n)
}

func (r *run) explain(gaps *sample.Facts, what string, err error) {
	switch {
	case err == nil:
	case errors.Is(err, errLate):
		r.stopped = true
		gaps.Gap(sample.TimedOut, "time ran out before all the files inside were seen; raise triage.timeout")
	case errors.Is(err, errTooLarge):
		gaps.Gap(sample.Limit, "%s would take what is unpacked past %d MiB, so it was not seen; raise triage.max_expanded_mb if it is no bomb", what, r.MaxExpanded>>20)
	case errors.Is(err, archive.ErrPassword):
		gaps.Gap(sample.Encrypted, "%s is encrypted and no password that was tried opened it, so its capabilities could not be seen; give the right password", what)
	case errors.Is(err, archive.ErrUnsupported):
		gaps.Gap(sample.NotOpened, "%s was not opened, because %v; extract it in a sandbox, and triage that", what, err)
	default:
		gaps.Damage("%s cannot be read to its end: %.200s", what, sample.Text([]byte(err.Error())))
	}
}

// unpack returns a member's bytes. With an error it returns those before the damage, if any.
func (r *run) unpack(m archive.Member) (d sample.Data, password string, err error) {
	if m.Size > r.MaxExpanded-r.expanded {
		return d, "", errTooLarge
	}
	mark := r.scratchUsed
	password, err = m.Read(func(from io.Reader) (err error) {
		r.release(mark)
		d, err = r.spool(from, m.Size)
		return err
	})
	if errors.Is(err, archive.ErrStop) || errors.Is(err, archive.ErrPassword) {
		d = sample.Data{}
	}
	return d, password, err
}

// spool reads into memory, and once that is full into the scratch file, which is a stack.
func (r *run) spool(from io.Reader, declared int64) (sample.Data, error) {
	from = &metered{from, r}
	head := bytes.NewBuffer(make([]byte, 0, min(max(declared, 0), inMemory)+bytes.MinRead))
	if n, err := head.ReadFrom(io.LimitReader(from, inMemory)); n < inMemory || err != nil {
		return sample.Bytes(head.Bytes()), err
	}
	start := r.scratchUsed
	size, err := io.Copy(&sparseWriter{r.scratch, start}, io.MultiReader(head, from))
	r.scratchUsed += size
	return sample.File(io.NewSectionReader(r.scratch, start, size), size), cmp.Or(r.scratch.Truncate(r.scratchUsed), err)
}

func (r *run) release(mark int64) {
	if r.scratchUsed > mark {
		r.scratchUsed = mark
		if err := r.scratch.Truncate(mark); r.err == nil {
			r.err = err // what is left there would show through the next member's holes
		}
	}
}

// metered counts unpacked bytes against the job's limits.
type metered struct {
	io.Reader
	run *run
}

func (m *metered) Read(p []byte) (int, error) {
	n, err := m.Reader.Read(p)
	if m.run.expanded += int64(n); m.run.expanded > m.run.MaxExpanded {
		return n, errTooLarge
	}
	if time.Now().After(m.run.deadline) {
		return n, errLate
	}
	return n, err
}

// sparseWriter leaves holes for zeros, so that padding and most bombs cost no disk.
type sparseWriter struct {
	to io.WriterAt
	at int64
}

func (w *sparseWriter) Write(p []byte) (n int, err error) {
	if n = len(p); n > 0 && (p[0] != 0 || !bytes.Equal(p[1:], p[:n-1])) {
		n, err = w.to.WriteAt(p, w.at)
	}
	w.at += int64(n)
	return n, err
}

// extract sends the bytes of the member that the job names.
func (r *run) extract(n *node) {
	format, facts := r.detect(n.Data), new(sample.Facts)
	format.describe(n.Data, facts)
	format.read = nil // members do not depend on it
	members, gaps, index := format.open(n.Data, facts), new(sample.Facts), 0
	if members == nil {
		return
	}
	r.explain(gaps, "the archive", members(r.source(n), func(m archive.Member) bool {
		if index++; index < r.Member {
			return true
		}
		d, err := n.Slice(m.Offset, m.Size), error(nil)
		if m.Read != nil {
			d, _, err = r.unpack(m)
		}
		if r.explain(gaps, "the member", err); err == nil || d.Size() > 0 {
			r.send(wire.Message{Content: new(d.Size())}, d.Reader())
		}
		return false
	}))
	r.release(0)
	r.send(wire.Message{Gaps: gaps.NotSeen}, nil)
}
