package audit

import (
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"dagger/kiln/internal/output/binary"
)

const bindingLoader = "binding-loader"

// linkBinding links the consumer as a shared library, and checks that the library exports nothing of ggml. It also
// links the program that loads, calls and unloads the library.
func (s *subject) linkBinding(ctx context.Context, project string) error {
	c, binding := s.Consumer, filepath.Join(project, "binding")
	err := c.Link(ctx, s.dir, s.libraries(), "-shared", "-fPIC", filepath.Join(project, "main.c"), "-o", binding)
	if err != nil {
		return err
	}
	exports, err := binary.Exports(binding)
	if err != nil {
		return err
	}
	for _, symbol := range slices.Sorted(maps.Keys(exports)) {
		if binary.MentionsGGML(symbol) {
			return fmt.Errorf("it exports %s, which another ggml in the same process could replace: "+
				"drop whatever makes that symbol visible, or build with --visibility default", symbol)
		}
	}
	if s.whyNotRun() != "" {
		return nil
	}
	loader := []string{filepath.Join(project, "loader.c"), "-o", filepath.Join(project, bindingLoader), "-ldl"}
	return c.run(ctx, slices.Concat(c.CC, loader))
}
