package mail

import (
	"glovebox/engines/triage/internal/rtf"
	"glovebox/engines/triage/internal/sample"
)

// rtfBody gives Outlook's rich text as a part, or the HTML that it stands for.
func rtfBody(compressed []byte) []part {
	document := expandRTF(compressed)
	if html := rtf.HTML(document); html != nil {
		return []part{{mediaType: "text/html", content: func() []byte { return html }}}
	}
	return []part{{name: "body.rtf", attached: true, content: func() []byte { return document }}}
}

// rtfDictionary is what the window starts with (MS-OXRTFCP 2.1.2.1).
const rtfDictionary = `{\rtf1\ansi\mac\deff0\deftab720{\fonttbl;}{\f0\fnil \froman \fswiss \fmodern \fscript \fdecor MS Sans SerifSymbolArialTimes New RomanCourier` +
	`{\colortbl\red0\green0\blue0` + "\r\n" + `\par \pard\plain\f0\fs20\b\i\u\tab\tx`

// expandRTF undoes the compression of MS-OXRTFCP, which gains at most eightfold.
func expandRTF(b []byte) (out []byte) {
	const header, size = 16, 4096
	if d := sample.Bytes(b); !d.Is(8, "LZFu") {
		return d.At(header, d.Size())
	}
	var window [size]byte
	at := copy(window[:], rtfDictionary)
	put := func(c byte) { out, window[at], at = append(out, c), c, (at+1)%size }
	for b = b[min(header, len(b)):]; len(b) > 0; {
		flags := b[0]
		b = b[1:]
		for bit := 0; bit < 8 && len(b) > 0; bit++ {
			if flags>>bit&1 == 0 {
				put(b[0])
				b = b[1:]
				continue
			}
			reference := int(sample.Record{Bytes: b, Big: true}.U16(0))
			if len(b) < 2 || reference>>4 == at {
				return out
			}
			for i := range reference&0xf + 2 {
				put(window[(reference>>4+i)%size])
			}
			b = b[2:]
		}
	}
	return out
}
