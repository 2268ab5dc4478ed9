package assemble

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"

	"dagger/kiln/internal/compile/cmake"
	"dagger/kiln/internal/output/audit"
	"dagger/kiln/internal/output/manifest"
	"dagger/kiln/internal/output/tree"
	"dagger/kiln/internal/plan"
	"dagger/kiln/internal/step/workspace"
	"dagger/kiln/internal/sys/files"
)

// linkSingleLibrary links the static libraries into one shared library that exports only their C API.
func (t *Tree) linkSingleLibrary(
	ctx context.Context, w workspace.Workspace, parts []tree.Part, c *audit.Consumer,
) error {
	if c.PkgConfig == nil {
		return errors.New("--single-library needs pkg-config: install it, or use the locked toolchain")
	}
	var libraries []string
	for _, part := range slices.Backward(parts) {
		for _, library := range part.Libraries {
			libraries = append(libraries, library.Name)
		}
	}
	if slices.Contains(libraries, t.SingleLibrary) {
		return fmt.Errorf("the tree already has a library %s: give --single-library another name", t.SingleLibrary)
	}
	out, system := w.Env.Path(plan.Tree), t.Target.Platform().OS
	api, err := tree.CAPI(ctx, out, parts, system.Format, w.Tools.Binutil)
	if err != nil {
		return err
	}
	name, listPath := system.SharedLibrary(t.SingleLibrary), filepath.Join(w.Temp(), "exports.def")
	list, args := system.ExportOnly(name, api, listPath)
	if err := files.Write(listPath, []byte(list)); err != nil {
		return err
	}
	for _, dir := range t.Target.RunPath() {
		args = append(args, "-Wl,-rpath,"+dir)
	}
	// The linker takes from the static libraries only what these symbols need.
	for _, symbol := range api {
		args = append(args, "-Wl,-u,"+system.Format.SymbolPrefix()+symbol)
	}
	if system.ImportLibrary != nil {
		imports := filepath.Join(out, "lib", system.ImportLibrary(t.SingleLibrary))
		args = append(args, "-Xlinker", "--out-implib="+imports)
	}
	dir := filepath.Join(out, system.SharedDir)
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	path := filepath.Join(dir, name)
	userFlags, err := sharedLinkerFlags(t.Request)
	if err != nil {
		return err
	}
	args = slices.Concat(args, userFlags, []string{"-shared", "-o", path})
	switch {
	case !t.SplitsDebugInfo:
		return c.Link(ctx, out, libraries, args...)
	case !system.UsesDSYM:
		return c.Link(ctx, out, libraries, append(args, "-Wl,--build-id")...)
	}
	if err := c.Link(ctx, out, libraries, append(args, "-Wl,-oso_prefix,"+w.Env.Work+"/")...); err != nil {
		return err
	}
	return w.Tools.WriteDSYM(ctx, path, w.Env.Work)
}

// sharedLinkerFlags returns the flags from --cmake-args with which CMake would link a shared library.
func sharedLinkerFlags(request manifest.Request) ([]string, error) {
	buildType := "Release"
	if given, isGiven := request.Options["build-type"]; isGiven {
		if err := json.Unmarshal(given, &buildType); err != nil {
			return nil, err
		}
	}
	values := map[string]string{}
	for _, arg := range request.CMakeArgs {
		if definition, isDefinition := cmake.ParseDefinition(arg); isDefinition {
			values[definition.Name] = definition.Value
		}
	}
	const variable = "CMAKE_SHARED_LINKER_FLAGS"
	flags, err := shellquote.Split(values[variable] + " " + values[variable+"_"+strings.ToUpper(buildType)])
	if err != nil {
		return nil, fmt.Errorf("%s in --cmake-args is not quoted as for a shell: %w", variable, err)
	}
	return flags, nil
}
