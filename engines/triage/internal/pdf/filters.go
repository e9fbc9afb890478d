package pdf

import (
	"bytes"
	"encoding/ascii85"
	"errors"
	"io"

	"github.com/klauspost/compress/flate"

	"glovebox/engines/triage/internal/sample"
)

// content returns the bytes of a string or of a decoded stream, as far as they can be had.
func (f *file) content(v *value) []byte {
	b := v.stream
	if b == nil {
		b = []byte(v.text)
	}
	f.expanded -= len(b)
	for _, filter := range f.list(f.get(v, "Filter")) {
		if filter == nil || f.expanded < 0 {
			break
		}
		var err error
		if b, err = decode(b, filter.text, f.expanded+1); errors.Is(err, errors.ErrUnsupported) {
			f.facts.Gap(sample.NotOpened, "a stream that matters is encoded with %.40q, which is not read; extract it in a sandbox", filter.text)
			return nil
		} else if err != nil {
			f.facts.Damage("a stream cannot be decoded to its end")
		}
		f.expanded -= len(b)
	}
	for _, parameters := range f.list(f.get(v, "DecodeParms")) {
		if f.number(parameters, "Predictor") > 1 {
			f.facts.Gap(sample.NotOpened, "a stream that matters is encoded with a predictor, which is not read; extract it in a sandbox")
			return nil
		}
	}
	return b
}

func decode(b []byte, filter string, most int) ([]byte, error) {
	var r io.Reader
	switch filter {
	case "FlateDecode", "Fl": // past zlib's header, since viewers ignore its checksum
		r = flate.NewReader(bytes.NewReader(b[min(len(b), 2):]))
	case "ASCII85Decode", "A85":
		digits, _, _ := bytes.Cut(b, []byte("~"))
		r = ascii85.NewDecoder(bytes.NewReader(digits))
	case "ASCIIHexDecode", "AHx":
		return unhex(b), nil
	default:
		return nil, errors.ErrUnsupported
	}
	return io.ReadAll(io.LimitReader(r, int64(most)))
}
