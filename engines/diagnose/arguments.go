package diagnose

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/google/shlex"

	"glovebox/engines/internal/advice"
)

// Limits on one call's arguments.
const (
	maxArguments = 64
	maxLength    = 4096
)

// plainValue cannot begin like an option, a path, or the "@file" that binutils and the
// Java tools read more arguments from.
var plainValue = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[\w.$][\w.$@,:;/+<>*-]*$`) })

// parse returns the options, with clusters taken apart, and the other words.
func (t tool) parse(args []string) (options, words []string, err error) {
	if args, err = split(args); err != nil {
		return nil, nil, err
	}
	allowed := strings.Fields(t.options)
	for len(args) > 0 {
		arg := args[0]
		args = args[1:]
		name, value, attached := cutOption(arg)
		switch {
		case !strings.HasPrefix(arg, "-"):
			words = append(words, arg)
		case slices.Contains(allowed, name+"="):
			if !attached && len(args) > 0 {
				value, args = args[0], args[1:]
			}
			if t.name == "r2" && name == "-c" {
				words = append(words, ";", value)
				continue
			}
			if !plainValue().MatchString(value) {
				return nil, nil, advice.Errorf("give a name or a number after it", "%s %s cannot take the value %.80q", t.name, name, value)
			}
			options = append(options, name, value)
		case slices.Contains(allowed, name+"[=]") && (!attached || plainValue().MatchString(value)),
			slices.Contains(allowed, arg) && !strings.Contains(arg, "="):
			options = append(options, arg)
		case len(name) == len("-x") && attached && value[0] != '-' && slices.Contains(allowed, name):
			options, args = append(options, name), append([]string{"-" + value}, args...)
		default:
			return nil, nil, t.refuse(arg)
		}
	}
	return options, words, nil
}

// cutOption parts "--name=value" and "-nvalue".
func cutOption(arg string) (name, value string, attached bool) {
	if strings.HasPrefix(arg, "--") || len(arg) <= len("-x") {
		return strings.Cut(arg, "=")
	}
	return arg[:2], arg[2:], true
}

// split takes apart the arguments that are plainly several: those that begin with an
// option and go on after a space.
func split(args []string) (words []string, err error) {
	length := 0
	for _, arg := range args {
		if length += len(arg); length > maxLength {
			return nil, advice.Errorf("make several calls", "the arguments are longer than %d bytes", maxLength)
		}
		arg = strings.TrimSpace(arg)
		several := []string{arg}
		if strings.HasPrefix(arg, "-") && strings.ContainsAny(arg, " \t\n") {
			if several, err = shlex.Split(arg); err != nil {
				return nil, advice.Errorf("close the quotation, or send a list", "cannot read the arguments %.80q: %w", arg, err)
			}
		}
		words = append(words, several...)
	}
	if words = slices.DeleteFunc(words, func(w string) bool { return w == "" }); len(words) > maxArguments {
		return nil, advice.Errorf("make several calls", "there are %d arguments; the limit is %d", len(words), maxArguments)
	}
	return words, nil
}

func (t tool) refuse(arg string) error {
	shown := strings.NewReplacer("[=]", "[=VALUE]", "=", " VALUE").Replace(strings.Join(strings.Fields(t.options), ", "))
	return advice.Errorf("leave the file's name out of the arguments; "+t.name+" takes "+shown, "%s is not allowed the argument %.80q", t.name, arg)
}
