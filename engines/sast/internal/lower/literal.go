package lower

import (
	"strconv"
	"strings"

	"glovebox/engines/internal/syntax"
	"glovebox/engines/sast/internal/ir"
)

// number lowers a numeric literal of any of the languages.
func (b *builder) number(n *syntax.Node) *ir.Expr {
	text := strings.TrimRight(n.Text(), "lLn")
	if i, err := strconv.ParseInt(text, 0, 64); err == nil {
		return b.named(ir.Number, n, strconv.FormatInt(i, 10))
	}
	return b.named(ir.Number, n, strings.TrimRight(text, "fFdD"))
}

// quoted lowers a literal that has one kind of quote at each end.
func (b *builder) quoted(n *syntax.Node) *ir.Expr { return b.text(n, unquote(n.Text())) }

func unquote(literal string) string {
	quote := 1
	if len(literal) >= 6 && strings.HasPrefix(literal, `"""`) {
		quote = 3
	}
	if len(literal) < 2 {
		return ""
	}
	inner := literal[quote : len(literal)-quote]
	if literal[0] == '`' {
		return inner
	}
	return unescape(inner)
}

// unescape reads the usual backslash escapes. Any other stays, as it does in Python.
func unescape(s string) string {
	if !strings.Contains(s, `\`) {
		return s
	}
	var b strings.Builder
	for {
		before, after, found := strings.Cut(s, `\`)
		b.WriteString(before)
		if !found || after == "" {
			return b.String()
		}
		r, _, rest, err := strconv.UnquoteChar(s[len(before):], 0)
		switch {
		case err == nil:
			b.WriteRune(r)
		case strings.ContainsRune("'\"`/", rune(after[0])):
			b.WriteByte(after[0])
			rest = after[1:]
		default:
			b.WriteByte('\\')
			rest = after
		}
		s = rest
	}
}

// concat joins the parts of a template.
func (b *builder) concat(n *syntax.Node, parts []*ir.Expr) *ir.Expr {
	switch {
	case len(parts) == 0:
		return b.text(n, "")
	case len(parts) == 1 && parts[0].Op == ir.String:
		return parts[0]
	}
	return b.op(ir.Concat, n, parts...)
}

func (b *builder) position(n *syntax.Node, i int) *ir.Expr {
	return b.named(ir.Number, n, strconv.Itoa(i))
}

// decorator splits "@name(args)".
func decorator(n *syntax.Node) ir.Decorator {
	name, args, _ := strings.Cut(strings.TrimPrefix(n.Text(), "@"), "(")
	return ir.Decorator{Name: strings.TrimSpace(name), Args: args}
}
