package project

import (
	"bytes"
	"fmt"
	"io"

	"github.com/dustin/go-humanize"
	"github.com/pelletier/go-toml/v2/unstable"

	"dagger/kiln/internal/sys/files"
)

// The limits of a project file, and of a lock. Each target gets a copy of the defaults, so they multiply.
const (
	MaxSize    = 1 << 20
	maxValues  = 10_000
	maxDepth   = 8
	maxKeySize = 200
	maxText    = 64 << 10
	// GitHub refuses a matrix with more jobs.
	maxTargets = 256
	maxErrors  = 50
)

func overLimit(limit string, args ...any) error {
	return fmt.Errorf("it is over the limit of %s: check that this is the right file", fmt.Sprintf(limit, args...))
}

// readText returns text that the TOML decoder can take in little time and memory.
func readText(in io.Reader) ([]byte, error) {
	text, err := io.ReadAll(io.LimitReader(files.DecodeText(in), MaxSize+1))
	switch {
	case err != nil:
		return nil, err
	case len(text) > MaxSize:
		return nil, overLimit("%s", humanize.IBytes(MaxSize))
	// The parser recurses into each bracket before it returns anything.
	case bytes.Count(text, []byte("["))+bytes.Count(text, []byte("{")) > maxValues:
		return nil, overLimit("%d brackets", maxValues)
	}
	var parser unstable.Parser
	parser.Reset(text)
	values := 0
	for err == nil && parser.NextExpression() {
		err = checkNode(parser.Expression(), 0, &values)
	}
	return text, err // the decoder reports the syntax
}

func checkNode(n *unstable.Node, depth int, values *int) error {
	keys := 0
	for children := n.Children(); children.Next(); {
		child := children.Node()
		if child.Kind == unstable.Key {
			keys++
		} else if child.Kind != unstable.KeyValue {
			*values++
		}
		switch {
		case depth+keys > maxDepth:
			return overLimit("%d levels of nesting", maxDepth)
		case child.Kind == unstable.Key && len(child.Data) > maxKeySize:
			return overLimit("%d bytes for a key", maxKeySize)
		case len(child.Data) > maxText:
			return overLimit("%s for a value", humanize.IBytes(maxText))
		}
		if err := checkNode(child, depth+1, values); err != nil {
			return err
		}
	}
	if n.Kind == unstable.Table || n.Kind == unstable.ArrayTable {
		*values++
	}
	if *values > maxValues {
		return overLimit("%d values", maxValues)
	}
	return nil
}
