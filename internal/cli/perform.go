package cli

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"glovebox/internal/call"
	"glovebox/internal/escape"
	"glovebox/internal/hint"
	"glovebox/internal/schema"
)

// view draws a result. Every command has json without saying so.
type view[Out any] struct {
	// Text draws the terminal view. Warnings are printed after it, on stderr.
	Text func(*page, Out)
	// Formats are the command's further formats, by name.
	Formats map[string]func(io.Writer, call.Meta, Out) error
	// Request, if set, adjusts the request before the call, to stream for instance.
	Request func(*call.Request)
}

// perform calls a tool as the operator, prints the result in the chosen format, and
// returns the error that sets the exit code.
func perform[In, Out any](ctx context.Context, a *app, tool *call.Tool[In, Out], in In, v view[Out]) error {
	format, err := a.chooseFormat(slices.Sorted(maps.Keys(v.Formats))...)
	if err != nil {
		return err
	}
	env, err := a.open(ctx, call.Options{})
	if err != nil {
		return err
	}
	defer env.Close()

	req := a.operator()
	meter := newMeter(a.stderr)
	req.OnProgress = meter.show
	if v.Request != nil {
		v.Request(&req)
	}
	reply, out, err := call.Do(ctx, env, req, tool, in)
	meter.clear()
	if err != nil {
		return err
	}
	switch format {
	case "json":
		err = a.printJSON(reply.JSON)
	case "text":
		err = a.printText(func(p *page) { v.Text(p, out) })
	default:
		err = a.print(func(w io.Writer) error { return v.Formats[format](w, reply.Meta, out) })
	}
	if err != nil {
		return err
	}
	if format != "json" {
		a.printWarnings(reply.Meta)
	}
	return a.exitFor(reply)
}

// show prints a value that is no tool's result, as text or JSON.
func show[T any](a *app, value T, text func(*page, T)) error {
	format, err := a.chooseFormat()
	if err != nil {
		return err
	}
	if format == "text" {
		return a.printText(func(p *page) { text(p, value) })
	}
	doc, err := schema.Encode(&value)
	if err != nil {
		return err
	}
	return a.printJSON(escape.JSON(doc))
}

func (a *app) chooseFormat(further ...string) (string, error) {
	known := append([]string{"text", "json"}, further...)
	format := strings.ToLower(a.format)
	if !slices.Contains(known, format) {
		return "", hint.Wrap(fmt.Errorf("this command has no format %q", a.format), "use one of "+strings.Join(known, ", "))
	}
	return format, nil
}

func (a *app) exitFor(reply *call.Reply) error {
	switch {
	case reply.Negative:
		return exitCode(exitNegative)
	case a.strict && reply.Status == call.Incomplete:
		return exitCode(exitIncomplete)
	}
	return nil
}

func (a *app) printWarnings(meta call.Meta) {
	for _, w := range meta.Warnings {
		fmt.Fprintf(a.stderr, "warning: %s\n", escape.Line(w.Message))
	}
	if meta.Status == call.Incomplete {
		fmt.Fprintln(a.stderr, "This result is incomplete: the warnings say what was not seen.")
	}
}

// printJSON indents for a person and stays compact for a program.
func (a *app) printJSON(doc []byte) error {
	var indented bytes.Buffer
	if isTerminal(a.stdout) && json.Indent(&indented, doc, "", "  ") == nil {
		doc = indented.Bytes()
	}
	return a.print(func(w io.Writer) error {
		if _, err := w.Write(doc); err != nil {
			return err
		}
		_, err := io.WriteString(w, "\n")
		return err
	})
}

func (a *app) printText(draw func(*page)) error {
	return a.print(func(w io.Writer) error {
		draw(&page{w: w})
		return nil
	})
}

// print buffers standard output, so that a failed write shows once, at the end.
func (a *app) print(write func(io.Writer) error) error {
	w := bufio.NewWriter(a.stdout)
	if err := write(w); err != nil {
		return err
	}
	if err := w.Flush(); err != nil {
		return hint.Errorf("check where the output goes", "write the result: %w", err)
	}
	return nil
}
