package diagnose

import (
	"strings"

	"glovebox/engines/internal/advice"
)

// tool is how one program may be called.
type tool struct {
	name string
	// options lists those that a caller may give. One that ends in "=" takes a value, and
	// one that ends in "[=]" may have one attached. None reads another file, writes or loads code.
	options   string
	fixed     []string // always come first
	defaults  []string // apply when the caller gives nothing but modifiers
	modifiers []string
	java      bool

	debian  string // the package that has it
	instead string // what does the same job
}

func tools() []tool {
	return []tool{
		{
			name: "strings", debian: "binutils", fixed: []string{"-a"},
			options: "-a -d -f -o -w -n= -t= -e= -U= --all --data --print-file-name --include-all-whitespace --bytes= --radix= --encoding= --unicode=",
		},
		{
			name: "readelf", debian: "binutils", defaults: []string{"-h", "-l", "-S", "-d"}, modifiers: []string{"-W", "--wide"},
			options: `-a -h -l -S -g -t -e -s -n -r -u -d -V -A -c -D -I -W -C -z -w -wi -wl -wL -wf -x= -p= -R= --all --file-header
				--program-headers --segments --section-headers --sections --section-groups --section-details --headers --syms
				--symbols --dyn-syms --notes --relocs --unwind --dynamic --version-info --arch-specific --archive-index
				--use-dynamic --histogram --wide --decompress --demangle[=] --debug-dump[=] --hex-dump= --string-dump= --relocated-dump=`,
		},
		{
			name: "objdump", debian: "binutils-multiarch", defaults: []string{"-f", "-h", "-p"}, modifiers: []string{"-w", "--wide"},
			options: `-a -f -p -h -x -d -D -s -g -G -t -T -r -R -C -w -z -l -F -EB -EL -j= -M= -m= -b= --archive-headers --file-headers
				--private-headers --section-headers --headers --all-headers --disassemble[=] --disassemble-all --disassemble-zeroes
				--full-contents --syms --dynamic-syms --reloc --dynamic-reloc --demangle[=] --dwarf[=] --wide --line-numbers
				--file-offsets --prefix-addresses --show-raw-insn --no-show-raw-insn --no-addresses --section= --disassembler-options=
				--architecture= --target= --endian= --start-address= --stop-address= --adjust-vma= --insn-width=`,
		},
		{
			name: "file", debian: "file",
			options: "-b -i -k -z -Z --brief --mime --mime-type --mime-encoding --extension --keep-going --uncompress --uncompress-noreport",
		},
		{
			name: "yara", debian: "yara",
			options: `-c -e -f -g -m -n -s -w -D -L -i= -l= -t= --count --print-namespace --fast-scan --print-tags --print-meta --negate
				--print-strings --no-warnings --print-module-data --print-string-length --identifier= --max-rules= --tag=`,
		},
		{
			name: "r2", instead: "objdump",
			// -N skips start-up scripts. The analysis of a file is not a reason to ask questions.
			fixed:   []string{"-N", "-q", "-e", "scr.color=0", "-e", "scr.interactive=false", "-e", "scr.utf8=false"},
			options: "-q -A -AA -n -c= -a= -b= -B= -m= -s=",
		},
		{
			name: "baksmali", java: true, debian: "libsmali-java", fixed: []string{"disassemble", "-j", "2", "-o", outputDir},
			options: "-l -a= --use-locals --code-offsets --sequential-labels --implicit-references --api= --classes= --debug-info= --parameter-registers=",
		},
		{
			name: "procyon", java: true, debian: "procyon-decompiler", fixed: []string{"-o", outputDir},
			options: "-b -r -u -ss -ent --bytecode-ast --raw-bytecode --unoptimized --show-synthetic --exclude-nested --unicode --with-line-numbers",
		},
		{
			name: "jadx", java: true, instead: "baksmali for DEX and APK files", fixed: []string{"--no-res", "-j", "2", "-d", outputDir},
			options: "--deobf --show-bad-code --no-imports --no-debug-info --escape-unicode --single-class= --decompilation-mode= --comments-level=",
		},
		{
			name: "cfr", java: true, instead: "procyon for class and JAR files",
			options: "--methodname= --jarfilter= --comments= --showversion= --hideutf= --decodelambdas= --decodestringswitch= --renameillegalidents= --renamedupmembers=",
		},
	}
}

func find(name string) (tool, error) {
	if name == "radare2" {
		name = "r2"
	}
	for _, t := range tools() {
		if t.name == name {
			return t, nil
		}
	}
	return tool{}, advice.Errorf("use one of "+strings.Join(Tools(), ", "), "unknown diagnostic tool %.40q", name)
}
