// Command relock solves the toolchains named by its arguments, or all toolchains, and rewrites their files in
// images/locks. Run it with `make lock`.
package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"slices"

	"dagger/kiln/images"
	"dagger/kiln/internal/sys/files"
)

func main() {
	for _, toolchain := range images.All {
		if len(os.Args) > 1 && !slices.Contains(os.Args[1:], toolchain.Name) {
			continue
		}
		if err := relock(toolchain); err != nil {
			log.Fatalf("toolchain %s: %v", toolchain.Name, err)
		}
	}
}

func relock(toolchain images.Toolchain) error {
	lock, err := toolchain.Solve(context.Background(), os.Environ())
	if err != nil {
		return err
	}
	fmt.Printf("%s: %d packages\n", lock.ID(), len(lock.Packages))
	return files.WriteJSON(filepath.Join("images", "locks", lock.Name+".json"), lock)
}
