package analyse

import (
	"glovebox/engines/triage/internal/dex"
	"glovebox/engines/triage/internal/elf"
	"glovebox/engines/triage/internal/macho"
	"glovebox/engines/triage/internal/pe"
	"glovebox/engines/triage/internal/sample"
)

// format is one kind of file. A new one is a line in formats.
type format struct {
	name string
	is   func(sample.Data) bool
	read func(sample.Data, *sample.Facts) // its structure; may be nil
}

// formats are tried in order.
var formats = []format{
	{name: "pe", is: pe.Is, read: pe.Read},
	{name: "elf", is: elf.Is, read: elf.Read},
	{name: "macho", is: macho.Is, read: macho.Read},
	{name: "dex", is: dex.Is, read: dex.Read},
}

// detect goes by content alone, since a name proves nothing.
func detect(d sample.Data, facts *sample.Facts) format {
	for _, f := range formats {
		if f.is(d) {
			facts.Format = f.name
			return f
		}
	}
	facts.Format = "unknown"
	describeText(d, facts)
	if facts.Format == "unknown" && d.Is(0, "MZ") {
		facts.Damage("it starts like a Windows or DOS program, but has no PE header")
	}
	return format{}
}
