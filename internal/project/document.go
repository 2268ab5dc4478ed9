package project

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"

	"dagger/kiln/internal/input/source"
)

// Errors lists everything that is wrong with a project file, one line for each problem.
type Errors []string

func (e Errors) Error() string { return strings.Join(e, "\n  ") }

// document is a TOML file that knows the line of each key.
type document struct {
	name string
	// positions has, by joined path, where each key first appears.
	positions map[string]unstable.Position
	errors    Errors
}

// node is one value of a document.
type node struct {
	doc   *document
	path  []string
	value any
}

func joinPath(path []string) string { return strings.Join(path, "\x00") }

func readDocument(name string, in io.Reader) (node, error) {
	text, err := readText(in)
	if err != nil {
		return node{}, Errors{name + ": " + err.Error()}
	}
	top := map[string]any{}
	if err := toml.Unmarshal(text, &top); err != nil {
		if syntax, hasLine := errors.AsType[*toml.DecodeError](err); hasLine {
			line, _ := syntax.Position()
			name += fmt.Sprint(":", line)
		}
		return node{}, Errors{name + ": this is not valid TOML: " + strings.TrimPrefix(err.Error(), "toml: ")}
	}
	doc := &document{name: name, positions: map[string]unstable.Position{}}
	var parser unstable.Parser
	parser.Reset(text)
	var table []string
	for parser.NextExpression() {
		if expression := parser.Expression(); expression.Kind == unstable.KeyValue {
			doc.recordKeys(&parser, table, expression)
		} else {
			table = doc.recordKeys(&parser, nil, expression)
		}
	}
	return node{doc: doc, value: top}, parser.Error()
}

// recordKeys records the keys of a table's header or of an assignment, and returns the full path.
func (d *document) recordKeys(parser *unstable.Parser, table []string, expression *unstable.Node) []string {
	path := slices.Clone(table)
	for keys := expression.Key(); keys.Next(); {
		path = append(path, string(keys.Node().Data))
		if _, isKnown := d.positions[joinPath(path)]; !isKnown {
			d.positions[joinPath(path)] = parser.Shape(keys.Node().Raw).Start
		}
	}
	if expression.Kind == unstable.KeyValue && expression.Value().Kind == unstable.InlineTable {
		for children := expression.Value().Children(); children.Next(); {
			d.recordKeys(parser, path, children.Node())
		}
	}
	return path
}

func (n node) key() string { return n.path[len(n.path)-1] }

func (n node) position() unstable.Position { return n.doc.positions[joinPath(n.path)] }

// failf reports a problem at the node's line.
func (n node) failf(format string, args ...any) {
	text := fmt.Sprintf("%s:%d: %s", n.doc.name, n.position().Line, fmt.Sprintf(format, args...))
	text = source.MaskLogins(text)
	if len(n.doc.errors) < maxErrors && !slices.Contains(n.doc.errors, text) {
		n.doc.errors = append(n.doc.errors, text)
	}
}

// children returns a table's entries in the file's order.
func (n node) children() []node {
	table, isTable := n.value.(map[string]any)
	if !isTable {
		n.failf("%.64q must be a table: write [%s] on a line of its own", n.key(), strings.Join(n.path, "."))
	}
	var entries []node
	for _, key := range slices.Sorted(maps.Keys(table)) {
		entries = append(entries, node{doc: n.doc, path: append(slices.Clone(n.path), key), value: table[key]})
	}
	slices.SortStableFunc(entries, func(a, b node) int { return a.position().Offset - b.position().Offset })
	return entries
}

// isKnown reports whether the node has one of the keys, and otherwise reports the problem.
func (n node) isKnown(what string, keys []string) bool {
	if slices.Contains(keys, n.key()) {
		return true
	}
	if len(n.doc.errors) < maxErrors {
		n.failf("unknown %s %.64q: %s", what, n.key(), suggest(n.key(), keys))
	}
	return false
}

// suggest returns the remedy for an unknown name. There must be at least one known name.
func suggest(given string, names []string) string {
	given = strings.ToLower(given[:min(len(given), 64)])
	distance := func(name string) int { return levenshtein.ComputeDistance(given, strings.ToLower(name)) }
	nearest := slices.MinFunc(names, func(a, b string) int { return distance(a) - distance(b) })
	const fewNames = 12
	switch {
	case distance(nearest) <= max(2, len(given)/3) && distance(nearest) < len(given):
		return fmt.Sprintf("did you mean %q?", nearest)
	case len(names) <= fewNames:
		return "choose from " + strings.Join(names, ", ")
	}
	return "remove it, or check its name"
}
