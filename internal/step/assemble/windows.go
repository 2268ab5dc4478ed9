package assemble

import (
	"context"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"dagger/kiln/internal/output/binary"
	"dagger/kiln/internal/output/tree"
	"dagger/kiln/internal/sys/files"
	"dagger/kiln/internal/target/toolchain"
)

// finishForWindows adds the manifest for consumers' programs, and strips a release. MinGW's own libraries bring debug
// information into every link.
func (t *Tree) finishForWindows(ctx context.Context, tools toolchain.Tools, out string) error {
	if tools.ProgramManifest() == "" {
		return nil
	}
	dir, name := filepath.Split(tools.ProgramManifest())
	if err := files.Copy(filepath.Join(out, tree.ProgramManifest), os.DirFS(dir), name); err != nil {
		return err
	}
	if t.SplitsDebugInfo || t.asksForDebugInfo() {
		return nil
	}
	binaries, err := binary.ReadAll(ctx, out, nil)
	if err != nil {
		return err
	}
	for _, file := range binaries {
		if !strings.HasPrefix(file.Name, "bin/") {
			continue
		}
		if _, err := tools.Binutil(ctx, "strip", "--strip-all", filepath.Join(out, file.Name)); err != nil {
			return err
		}
	}
	return nil
}

var debugSetting = regexp.MustCompile(
	`(?i:("|CMAKE_BUILD_TYPE(:\w+)?=)(Debug|RelWithDebInfo))|[= ]-g([123]|gdb|dwarf|line|\b)`)

func (t *Tree) asksForDebugInfo() bool {
	return debugSetting.Match(t.Request.Options["build-type"]) ||
		debugSetting.MatchString(strings.Join(t.Request.CMakeArgs, " "))
}
