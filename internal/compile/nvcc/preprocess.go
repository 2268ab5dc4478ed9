package nvcc

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"
)

// Compiler runs the parts of one nvcc compile.
type Compiler struct {
	// Scratch is a directory for this compile alone. Compile finds there what Preprocess has written.
	Scratch string
	// Threads is how many architectures are worked on at once. It is at least 1.
	Threads int
	// Messages receives the warnings and errors.
	Messages io.Writer
}

// Preprocess writes the preprocessed source of every pass: each architecture's, and the host's. `nvcc -E` would write
// only the oldest architecture's. args is a command that compiles.
func (c Compiler) Preprocess(args []string, out io.Writer) error {
	plan, sh, err := start(args, c.Messages)
	if err != nil {
		return err
	}
	passes := slices.DeleteFunc(plan.commands, func(pass command) bool { return !pass.preprocesses() })
	if len(passes) == 0 {
		return errors.New("`nvcc --dryrun` lists no run of the preprocessor")
	}
	// nvcc lists the passes in another order when it has several threads.
	slices.SortFunc(passes, func(a, b command) int { return strings.Compare(a.line, b.line) })
	err = c.each(len(passes), func(i int) error { return c.preprocess(sh, passes[i]) })
	if err != nil {
		return err
	}
	for _, pass := range passes {
		text, err := os.ReadFile(c.preprocessed(pass))
		if err != nil {
			return err
		}
		if _, err := out.Write(text); err != nil {
			return err
		}
	}
	return nil
}

// preprocessed returns the place in Scratch for a pass's output. Only the same command has the same place.
func (c Compiler) preprocessed(pass command) string {
	return filepath.Join(c.Scratch, fmt.Sprintf("%x.ii", sha256.Sum256([]byte(pass.line))))
}

func (c Compiler) preprocess(sh *shell, pass command) error {
	line, err := pass.withoutOutput()
	if err != nil {
		return err
	}
	file, err := os.CreateTemp(c.Scratch, "")
	if err != nil {
		return err
	}
	_, err = sh.run(line, file)
	if err := errors.Join(err, file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), c.preprocessed(pass))
}

// each calls work with the numbers below count, on Threads goroutines. It starts nothing after the first failure.
func (c Compiler) each(count int, work func(int) error) error {
	group, failed := errgroup.WithContext(context.Background())
	group.SetLimit(c.Threads)
	for i := range count {
		group.Go(func() error {
			if err := failed.Err(); err != nil {
				return err
			}
			return work(i)
		})
	}
	return group.Wait()
}
