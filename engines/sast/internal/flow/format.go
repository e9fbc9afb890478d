package flow

import (
	"regexp"
	"strconv"
	"strings"
	"sync"

	"glovebox/engines/sast/internal/ir"
	"glovebox/engines/sast/internal/model"
)

// The placeholders of printf and of Python's format. Their groups are the argument's name or
// number, what is looked up in it, and the verb.
var (
	percents = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`%(?:\((\w+)\)|(\d+)\$|\[(\d+)\])?[-+# 0-9.,]*([a-zA-Z%])`)
	})
	braces = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`\{\{|\}\}|\{(\w*)(?:\[([^\]]*)\]|\.(\w+))?(?:[!:,][^{}]*?([a-zA-Z]?))?\}`)
	})
)

// format fills a template's percent signs, or its braces if it has none of those. Named holds
// the arguments that have names, or is nil.
func (f *frame) format(at *ir.Expr, template *value, args []*value, named *value) *value {
	placeholders := percents()
	if at.Op != ir.Binary && strings.Contains(template.text, "{") && (f.module.file.Language == ir.Python || !placeholders.MatchString(template.text)) {
		placeholders = braces()
	}
	if template.kind != aText || !f.tainted && len(template.text) > maxText {
		return f.concat(append([]*value{template, unknown, orUnknown(named)}, args...)...)
	}
	var parts []*value
	end, next := 0, 0
	for _, m := range placeholders.FindAllStringSubmatchIndex(template.text, -1) {
		group := func(i int) string { return template.text[max(m[2*i], 0):max(m[2*i+1], 0)] }
		parts, end = append(parts, textValue(template.text[end:m[0]])), m[1]
		if whole := group(0); whole == "%%" || whole == "%n" || whole == "{{" || whole == "}}" {
			parts = append(parts, textValue(whole[:1]))
			continue
		}
		name, key, first := group(1), group(2)+group(3), 0
		if placeholders == percents() {
			name, key, first = name+key, "", 1
		}
		if name == "" {
			name = strconv.Itoa(next + first)
			next++
		}
		v := f.formatArgument(at, name, first, args, named)
		if key != "" {
			v = f.index(at, v, keyNamed(key))
		}
		parts = append(parts, f.formatted(v, group(4)))
	}
	return f.concat(append(parts, textValue(template.text[end:]))...)
}

func (f *frame) formatArgument(at *ir.Expr, name string, first int, args []*value, named *value) *value {
	i, err := strconv.Atoi(name)
	switch {
	case err != nil:
		return f.index(at, orUnknown(named), textValue(name))
	case len(args) == 0:
		return unknown
	}
	return args[min(max(i-first, 0), len(args)-1)] // the last may stand for many
}

func (f *frame) formatted(v *value, verb string) *value {
	switch {
	case verb == "" || verb == "s" || verb == "v":
		return v
	case strings.Contains("xX", verb), strings.Contains("dfeob", verb) && f.module.file.Language != ir.Go:
		return unknown // Go alone prints a text that was given for a number
	}
	return holding(marked(f.flowsIn(v), 0, model.Structured))
}
