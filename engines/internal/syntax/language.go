package syntax

import (
	"context"
	"path"
	"strings"
)

// Language is a grammar's name. The empty one is no language.
type Language string

// The languages.
const (
	Python     Language = "python"
	JavaScript Language = "javascript" // with JSX
	TypeScript Language = "typescript"
	TSX        Language = "tsx"
	Go         Language = "go"
	Java       Language = "java"
	PlainC     Language = "c" // the name C belongs to cgo
	CPP        Language = "cpp"
	Rust       Language = "rust"
)

// Detect returns the language of a file by its name, in any letter case, or "".
func Detect(name string) Language {
	switch strings.ToLower(path.Ext(name)) {
	case ".py", ".pyw", ".pyi", ".wsgi":
		return Python
	case ".js", ".mjs", ".cjs", ".jsx":
		return JavaScript
	case ".ts", ".mts", ".cts":
		return TypeScript
	case ".tsx":
		return TSX
	case ".go":
		return Go
	case ".java":
		return Java
	case ".c", ".h":
		return PlainC
	case ".cpp", ".cc", ".cxx", ".c++", ".hpp", ".hh", ".hxx":
		return CPP
	case ".rs":
		return Rust
	}
	return ""
}

// Named returns the language that people call name ("Python", "js", "c++"), or "".
func Named(name string) Language {
	switch name = strings.ToLower(strings.TrimSpace(name)); name {
	case "python", "javascript", "typescript", "rust":
		return Language(name)
	case "python3":
		return Python
	case "node", "nodejs":
		return JavaScript
	case "golang":
		return Go
	}
	return Detect("." + strings.TrimPrefix(name, "."))
}

// Extension is the usual end of a file's name, with its dot.
func (l Language) Extension() string {
	switch l {
	case Python:
		return ".py"
	case JavaScript:
		return ".js"
	case TypeScript:
		return ".ts"
	case Rust:
		return ".rs"
	}
	return "." + string(l)
}

// Guess returns the language that reads a snippet with the least of it in error. Among
// equals, the one whose usual words it has most of wins, and then Python.
func Guess(ctx context.Context, source string) Language {
	const enough = 16 << 10
	source = source[:min(len(source), enough)]
	best, bestScore := Python, -1<<31
	for _, c := range []struct {
		language Language
		words    string
	}{
		{Python, "def |self.|elif |None|print(|request.args|os."},
		{JavaScript, "const |let |function|=> |require(|===|req.|res.|document.|console."},
		{Java, "public |private |String |import java|void |throws |.getParameter("},
		{Go, "func |:= |package |err != nil"},
		{TypeScript, ": string|: number|interface |const |=> |req."},
		{TSX, ": string|const |=> "},
		{PlainC, "#include|char |printf(|strcpy("},
		{CPP, "#include|std::|namespace |cout"},
		{Rust, "fn |let mut |::|println!"},
	} {
		tree, err := Parse(ctx, c.language, source)
		if err != nil {
			continue
		}
		score := 0
		for word := range strings.SplitSeq(c.words, "|") {
			if strings.Contains(source, word) {
				score++
			}
		}
		for _, bad := range tree.Errors() {
			score -= 3 + len(bad.Text())/20
		}
		if score > bestScore {
			best, bestScore = c.language, score
		}
	}
	return best
}
