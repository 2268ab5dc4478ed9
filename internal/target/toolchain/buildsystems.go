package toolchain

import (
	"cmp"
	"crypto/sha256"
	_ "embed"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"dagger/kiln/internal/sys/cache"
	"dagger/kiln/internal/sys/files"
	"dagger/kiln/internal/target/platform"
)

// This file tells the build systems in `kiln toolchain` about the target.

var (
	//go:embed buildsystems/meson.sh
	mesonWrapper string
	//go:embed buildsystems/meson-universal.sh
	mesonRefusal string
	//go:embed buildsystems/search.cmake
	cmakeSearch string
)

// Shell is a toolchain that a user works in.
type Shell struct {
	Tools  Tools
	Target *platform.Platform
	// Tree, if set, is the absolute path of a tree for the target.
	Tree string
}

const (
	cmakeFile = "toolchain.cmake"
	mesonFile = "meson-cross.ini"
)

// Variables writes the files that the build systems read, and returns the environment. An entry without = is to be
// unset, because an earlier toolchain in the same shell may have set it.
func (s Shell) Variables(dir cache.Dir) ([]string, error) {
	contents := map[string]string{cmakeFile: s.cmakeToolchain(), mesonFile: s.mesonCross(), "bin/meson": mesonWrapper}
	if s.Target.Halves != nil {
		contents["bin/meson"] = mesonRefusal
	}
	for name, text := range s.cgoFiles() {
		contents[filepath.Join(cgoDir, name)] = text
	}
	anyShell := filepath.Join(dir.Toolchains(), "shell-")
	own := fmt.Sprintf("%s%.6x", anyShell, sha256.Sum256(fmt.Append(nil, contents)))
	for name, text := range contents {
		write := func(prepared string) error { return files.Create(prepared, strings.NewReader(text), 0o755) }
		if err := files.Swap(filepath.Join(own, name), write); err != nil {
			return nil, err
		}
	}
	env := append(s.Tools.CompilerEnv(), s.goVariables(filepath.Join(own, cgoDir), anyShell)...)
	path := strings.Join(slices.Insert(inherited("PATH", ":", anyShell), 0, s.Tools.Path()), ":")
	if s.Tree != "" {
		env = append(env, inFront("PKG_CONFIG_PATH", filepath.Join(s.Tree, "lib", "pkgconfig")),
			inFront("CMAKE_PREFIX_PATH", s.Tree))
	}
	if !s.Target.IsCross() {
		env = append(env, "KILN_MESON_CROSS_FILE", "CARGO_BUILD_TARGET", "PATH="+path)
		if _, isKilns := files.Within(dir.Toolchains(), os.Getenv("CMAKE_TOOLCHAIN_FILE")); isKilns {
			env = append(env, "CMAKE_TOOLCHAIN_FILE")
		}
		return env, nil
	}
	return append(slices.Concat(env, s.cargoVariables()),
		"CMAKE_TOOLCHAIN_FILE="+filepath.Join(own, cmakeFile), "KILN_MESON_CROSS_FILE="+filepath.Join(own, mesonFile),
		"PATH="+filepath.Join(own, "bin")+":"+path), nil
}

func inFront(variable, dir string) string {
	return variable + "=" + strings.TrimSuffix(dir+":"+os.Getenv(variable), ":")
}

// cmakeToolchain forces nothing, so the user's own arguments win.
func (s Shell) cmakeToolchain() string {
	var text strings.Builder
	for _, option := range s.Tools.Options {
		name, value, _ := strings.Cut(strings.TrimPrefix(option, "-D"), "=")
		// clang-cl takes another archiver.
		fmt.Fprintf(&text, "if(NOT CMAKE_C_COMPILER MATCHES clang-cl)\n  set(%s [=[%s]=] CACHE STRING \"\")\nendif()\n",
			name, value)
	}
	for _, root := range s.Tools.Roots {
		fmt.Fprintf(&text, "list(APPEND CMAKE_SYSTEM_PREFIX_PATH [=[%s]=] [=[%[1]s/usr]=])\n", root)
	}
	return text.String() + cmakeSearch
}

func (s Shell) mesonCross() string {
	quote := func(text string) string { return "'" + strings.NewReplacer(`\`, `\\`, `'`, `\'`).Replace(text) + "'" }
	t := s.Tools
	lines := []string{
		"[binaries]", "c = " + quote(t.CC), "cpp = " + quote(t.CXX),
		"ar = " + quote(t.binutils+"ar"), "strip = " + quote(t.binutils+"strip"),
		// Meson 1.3 renamed the key.
		"pkg-config = 'pkg-config'", "pkgconfig = 'pkg-config'", "cmake = 'cmake'",
	}
	if isForWindows(t.facts().Target) {
		lines = append(lines, "windres = "+quote(t.bin(t.facts().Target+"-windres")))
	}
	if s.Target.AppleArchs != nil {
		lines = append(lines, "objc = "+quote(t.CC), "objcpp = "+quote(t.CXX))
	}
	// Meson would take it that a program for musl runs on the builder.
	lines = append(lines, "[properties]", "needs_exe_wrapper = true")
	system, _, _ := strings.Cut(s.Target.Name, "/")
	processor, _, _ := strings.Cut(s.Target.RustTarget, "-")
	return strings.Join(append(lines, "[host_machine]", "system = "+quote(system),
		"cpu_family = "+quote(processor), "cpu = "+quote(processor), "endian = 'little'", ""), "\n")
}

// universalRustTarget is maturin's name. Cargo refuses it, where with no name it would build for the builder.
const universalRustTarget = "universal2-apple-darwin"

func (s Shell) cargoVariables() []string {
	env := []string{
		"CARGO_BUILD_TARGET=" + cmp.Or(s.Target.RustTarget, universalRustTarget),
		// Build scripts read these.
		"HOST_CC=cc", "HOST_CXX=c++", "PKG_CONFIG_ALLOW_CROSS=1",
	}
	for _, target := range append(slices.Clip(s.Target.Halves), s.Target) {
		if name := strings.ReplaceAll(target.RustTarget, "-", "_"); name != "" {
			env = append(env, "CARGO_TARGET_"+strings.ToUpper(name)+"_LINKER="+s.Tools.CC,
				"AR_"+name+"="+s.Tools.binutils+"ar")
		}
	}
	return env
}
