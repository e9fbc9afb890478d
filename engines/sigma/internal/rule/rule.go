// Package rule compiles Sigma rules and matches events against them.
package rule

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Rule is one compiled rule.
type Rule struct {
	Title, ID, Author, Level string
	Tags                     []string

	source    Source
	program   string // if set, a syslog line's program must hold this
	condition node
}

type document struct {
	Title, ID, Level string
	Author           yaml.Node
	Tags             []string
	Logsource        struct{ Product, Category, Service string }
	Detection        yaml.Node
	Correlation      yaml.Node
	Filter           yaml.Node
	Action           string
}

// Compile returns the rule in a YAML document, whole or not at all. The title comes beside an
// error too, if there is one.
func Compile(doc *yaml.Node) (r *Rule, title string, err error) {
	var d document
	if err := doc.Decode(&d); err != nil {
		return nil, d.Title, err
	}
	switch {
	case !d.Correlation.IsZero() || !d.Filter.IsZero() || d.Action != "":
		return nil, d.Title, errors.New("correlations, filters and rule collections are not supported")
	case d.Detection.Kind != yaml.MappingNode:
		return nil, d.Title, errors.New("it has no detection")
	case !slices.Contains([]string{"", "informational", "info", "low", "medium", "high", "critical"}, strings.ToLower(d.Level)):
		return nil, d.Title, fmt.Errorf("its level %.20q is none of informational, low, medium, high and critical", d.Level)
	}
	r = &Rule{Title: cmp.Or(d.Title, d.ID, "Untitled rule"), ID: d.ID, Level: strings.ToLower(d.Level), Tags: d.Tags, Author: strings.Join(scalars(&d.Author), ", ")}
	if err := r.setSource(d); err != nil {
		return nil, d.Title, err
	}
	if r.condition, err = compileDetection(&d.Detection); err != nil {
		return nil, d.Title, err
	}
	return r, d.Title, nil
}

func (r *Rule) setSource(d document) error {
	product, category, service := strings.ToLower(d.Logsource.Product), strings.ToLower(d.Logsource.Category), strings.ToLower(d.Logsource.Service)
	categories := map[string]Source{"process_creation": Process, "file_event": File, "network_connection": Network, "webserver": Web}
	switch {
	case product != "" && product != "linux":
		return fmt.Errorf("it is for %.40q, not for Linux logs", product)
	case category != "":
		if r.source = categories[category]; r.source == 0 {
			return fmt.Errorf("the log category %.40q is not supported", category)
		}
	case service == "auditd":
		r.source = Auditd
	case service == "nginx" || service == "apache":
		r.source = Web | Syslog
	case service != "":
		if r.source = Syslog; slices.Contains([]string{"sshd", "cron", "sudo"}, service) {
			r.program = service
		}
	default:
		r.source = Keywords
	}
	return nil
}

func compileDetection(detection *yaml.Node) (node, error) {
	searches, conditions := map[string]node{}, []string(nil)
	c := compiler{budget: 100_000}
	for i := 0; i < len(detection.Content); i += 2 {
		name, value := detection.Content[i].Value, detection.Content[i+1]
		var err error
		switch name {
		case "condition":
			conditions = scalars(value)
		case "timeframe":
			err = errors.New("aggregation is not supported")
		default:
			searches[name], err = c.search(value)
		}
		if err != nil {
			return nil, fmt.Errorf("%.60s: %w", name, err)
		}
	}
	if len(conditions) == 0 {
		return nil, errors.New("it has no condition")
	}
	var either anyOf
	for _, text := range conditions {
		n, err := parseCondition(text, searches)
		if err != nil {
			return nil, fmt.Errorf("condition: %w", err)
		}
		either = append(either, n)
	}
	return either, nil
}

// compiler counts what it makes, because YAML aliases can multiply a short text without bound.
type compiler struct{ budget int }

// search compiles a map of fields, a list of such maps, or a list of keywords.
func (c *compiler) search(n *yaml.Node) (node, error) {
	var parts []node
	switch n = resolve(n); {
	case len(n.Content) == 0 && n.Kind != yaml.ScalarNode:
		return nil, errors.New("it is empty")
	case n.Kind == yaml.MappingNode:
		for i := 0; i < len(n.Content); i += 2 {
			part, err := c.field(n.Content[i].Value, n.Content[i+1])
			if err != nil {
				return nil, err
			}
			parts = append(parts, part)
		}
		return allOf(parts), nil
	case n.Kind == yaml.SequenceNode && resolve(n.Content[0]).Kind == yaml.MappingNode:
		for _, item := range n.Content {
			if resolve(item).Kind != yaml.MappingNode {
				return nil, errors.New("it mixes maps and keywords")
			}
			part, err := c.search(item)
			if err != nil {
				return nil, err
			}
			parts = append(parts, part)
		}
		return anyOf(parts), nil
	}
	return c.field("", n)
}

func resolve(n *yaml.Node) *yaml.Node {
	if n.Kind == yaml.AliasNode {
		return n.Alias
	}
	return n
}

func items(n *yaml.Node) []*yaml.Node {
	if n = resolve(n); n.Kind == yaml.SequenceNode {
		return n.Content
	}
	return []*yaml.Node{n}
}

func scalars(n *yaml.Node) (values []string) {
	for _, item := range items(n) {
		if v := resolve(item).Value; v != "" {
			values = append(values, v)
		}
	}
	return values
}
