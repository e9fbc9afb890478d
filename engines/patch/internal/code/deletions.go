package code

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"glovebox/engines/internal/syntax"
)

// shellCommand names every deletion by a command.
const shellCommand = "a shell command"

// Deletions lists each use of a function that removes files, called or only passed on, and
// each command that does.
func (f *File) Deletions() (found []Mention) {
	if f.root == nil {
		return f.scriptDeletions()
	}
	files := f.javaFiles()
	f.walk(func(n *syntax.Node, above []*syntax.Node) {
		name := ""
		switch parent := ancestor(above, 1); {
		case is(n, "call", "call_expression", "method_invocation", "object_creation_expression", "macro_invocation"):
			name = f.deletingCall(n, files)
		case n.Field() == "function" || !passesOn(n, parent):
		case f.deletes(f.resolve(n)) && (f.Language != syntax.PlainC || n.Field() == "value"):
			name = f.resolve(n)
		}
		if name != "" && name != shellCommand {
			name = lastPart(name) // so that another way to import it is not another deletion
		}
		if name != "" {
			found = append(found, Mention{name, n.Line()})
		}
	})
	return slices.Compact(found)
}

// passesOn reports whether n is handed to someone as a value.
func passesOn(n, parent *syntax.Node) bool {
	return is(parent, "argument_list", "arguments", "list", "tuple", "array", "return_statement", "expression_list") ||
		oneOf(n.Field(), "value", "right") && !is(parent, "field_expression", "subscript")
}

func (f *File) deletingCall(call *syntax.Node, javaFiles map[string]bool) string {
	callee, arguments := f.callee(call), call.Child("arguments")
	switch receiver := call.Child("object"); {
	case f.Language == syntax.PlainC && lastPart(callee) == "remove" && arguments.Nth(2) != nil: // the algorithm of that name
	case f.deletes(callee):
		return callee
	case f.Language == syntax.Java && lastPart(callee) == "delete" && arguments.Nth(0) == nil &&
		(javaFiles[lastPart(receiver.Text())] || strings.HasSuffix(callee, "File().delete")):
		return callee
	case startsProgram(callee) && shellRemoves(f.commandText(call)):
		return shellCommand
	}
	return ""
}

// javaFiles names the variables that are declared as a File.
func (f *File) javaFiles() map[string]bool {
	names := map[string]bool{}
	f.walk(func(n *syntax.Node, _ []*syntax.Node) {
		if f.Language == syntax.Java && lastPart(n.Child("type").Text()) == "File" {
			names[n.Child("name").Text()] = true
			for _, declarator := range n.All("declarator") {
				names[declarator.Child("name").Text()] = true
			}
		}
	})
	return names
}

// deletes reports whether a dotted name is that of a function that removes files.
func (f *File) deletes(name string) bool {
	if name == "" {
		return false
	}
	if !strings.Contains(name, ".") {
		for module := range strings.FieldsSeq(f.bindings[everything]) {
			if f.deletes(module + "." + name) {
				return true
			}
		}
	}
	last := lastPart(name)
	owner := strings.TrimSuffix(strings.TrimSuffix(name, last), ".")
	switch f.Language {
	case syntax.Python:
		return oneOf(lastPart(owner), "os", "posix") && oneOf(last, "remove", "removedirs") ||
			strings.Contains(name, ".") && oneOf(last, "unlink", "rmdir", "rmtree", "send2trash", "remove_tree")
	case syntax.JavaScript:
		module, _, _ := strings.Cut(strings.ReplaceAll(name, "/", "."), ".")
		return oneOf(last, "unlinkSync", "rmSync", "rmdirSync") || oneOf(module, "rimraf", "del", "trash") && (owner == "" || owner == module) ||
			oneOf(module, "fs", "fs-extra", "graceful-fs", "shelljs", "Deno") && oneOf(last, "unlink", "rm", "rmdir", "remove", "removeSync", "emptyDir", "emptyDirSync")
	case syntax.Go:
		return oneOf(owner, "os", "os.OpenRoot()") && oneOf(last, "Remove", "RemoveAll") || oneOf(owner, "syscall", "unix") && oneOf(last, "Unlink", "Unlinkat", "Rmdir")
	case syntax.Java:
		return owner != "" && oneOf(last, "deleteIfExists", "deleteOnExit", "deleteRecursively") ||
			oneOf(lastPart(owner), "Files", "File", "FileUtils", "PathUtils") && (strings.Contains(strings.ToLower(last), "delete") || last == "cleanDirectory")
	case syntax.PlainC:
		return oneOf(lastPart(owner), "", "std", "fs", "filesystem") && !strings.HasPrefix(name, ".") &&
			oneOf(last, "remove", "remove_all", "unlink", "unlinkat", "rmdir", "_unlink", "DeleteFile", "DeleteFileA", "DeleteFileW", "RemoveDirectory", "RemoveDirectoryA", "RemoveDirectoryW")
	}
	return oneOf(last, "remove_file", "remove_dir", "remove_dir_all") && oneOf(lastPart(owner), "", "fs") || name == "libc.unlink"
}

func startsProgram(callee string) bool {
	last := strings.ToLower(lastPart(callee))
	return strings.HasPrefix(callee, "subprocess.") || strings.HasSuffix(callee, "Command.new") ||
		slices.ContainsFunc([]string{"exec", "spawn", "create_subprocess", "posix_spawn"}, func(start string) bool { return strings.HasPrefix(last, start) && last != "execute" }) ||
		oneOf(last, "system", "popen", "command", "commandcontext", "processbuilder", "$") || oneOf(last, "arg", "args") && strings.Contains(callee, "Command.new")
}

// commandText joins the strings in n, and those that its variables were given.
func (f *File) commandText(n *syntax.Node) string {
	var words []string
	n.Walk(func(part *syntax.Node) bool {
		switch kind := part.Kind(); {
		case strings.Contains(kind, "string") && kind != "concatenated_string" && part.IsNamed():
			words = append(words, unquote(part.Text()))
			return false
		case kind == "identifier" && shellRemoves(f.bindings[part.Text()]):
			words = append(words, f.bindings[part.Text()])
		}
		return !is(part, "block", "statement_block", "body")
	})
	return strings.Join(words, " ")
}

var removal = sync.OnceValue(func() *regexp.Regexp {
	const (
		position = "(?:^|[;&|(){`\\n]|\\s-c\\s|\\s/[cC]\\s|\\s-exec(?:dir)?\\s|\\b(?:then|do|else|RUN|run:)\\s|\\balias\\s+\\w+=|^\\w+=|\": *)"
		wrapper  = `(?:(?:sudo|xargs|env|command|busybox|exec|nohup|git)\s+(?:-\S+\s+)*)*`
		program  = `(?:(?:\\|\S*/)?(?:rm|rmdir|unlink|shred|rimraf|del|Remove-Item)|\$[({]RM[)}])(?:["']?$|\s)`
	)
	return regexp.MustCompile(position + `[\s"'@-]*` + wrapper + program + `|\bfind\s.*\s-delete\b|\bgit\s+clean\s|\brsync\s.*\s--delete`)
})

func shellRemoves(command string) bool {
	return slices.ContainsFunc([]string{"rm", "unlink", "shred", "rimraf", "del", "Remove-Item", "RM", "clean"},
		func(word string) bool { return strings.Contains(command, word) }) && removal().MatchString(command)
}

// scriptDeletions reads the files that hold commands: scripts, recipes and CI steps.
func (f *File) scriptDeletions() (found []Mention) {
	base := strings.ToLower(path.Base(f.Name))
	if !strings.HasPrefix(f.Text, "#!") && !oneOf(base, "makefile", "gnumakefile", "justfile", "package.json") && !strings.HasPrefix(base, "dockerfile") &&
		!oneOf(path.Ext(base), ".sh", ".bash", ".zsh", ".mk", ".yml", ".yaml", ".ps1", ".bat", ".cmd") {
		return nil
	}
	for i := range f.lines {
		line, _, _ := strings.Cut(" "+f.Line(i+1), " #")
		if line = strings.TrimSpace(line); shellRemoves(line) {
			found = append(found, Mention{shellCommand, i + 1})
		}
	}
	return found
}
