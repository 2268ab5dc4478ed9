package container

import (
	"context"
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"dagger/kiln/internal/output/manifest"
	"dagger/kiln/internal/run"
	"dagger/kiln/internal/spec"
	"dagger/kiln/internal/target/backend"
)

const treeDir = "/opt/kiln"

// What programs read from the base besides libraries: certificates for HTTPS, the libraries' licences, and the
// file by which NVIDIA's container runtime decides where to mount the driver.
var baseFiles = []string{
	"etc/ssl/certs/ca-certificates.crt", "etc/nsswitch.conf",
	"etc/os-release", "usr/lib/os-release", "etc/debian_version",
	"usr/share/doc/libc6/copyright", "usr/share/doc/libssl3*/copyright",
}

var (
	loadedLibrary  = regexp.MustCompile(`(?m)(/\S+) \(0x`)
	missingLibrary = regexp.MustCompile(`(\S+) => not found`)
)

// runtime returns an image with a tree's programs, the libraries that they load, and nothing else: not even a shell.
func (s *session) runtime(ctx context.Context, _ spec.Command, call spec.Call) (Result, error) {
	tree := Source{Input: string(call.Run.Tree)}
	programs, err := s.engine.Glob(ctx, tree, "bin/*")
	if err != nil {
		return Result{}, err
	}
	if len(programs) == 0 {
		return Result{}, errors.New("--tree: it has no programs in bin/: give the output of a build with --programs")
	}
	m, err := run.ReadManifest(ctx, s, path.Join(tree.Input, manifest.Path))
	if err != nil {
		return Result{}, err
	}
	if err := checkRunnable(m); err != nil {
		return Result{}, err
	}
	// These libraries include the plugins, which no program names.
	shared, err := s.engine.Glob(ctx, tree, "lib/*.so")
	if err != nil {
		return Result{}, err
	}
	tree.Include = []string{"bin", "lib/*.so*", "lib/runtime", "share/licenses", "share/kiln"}
	programs = inTree(programs)
	listing, err := s.engine.Stdout(ctx, &Container{
		From: s.builder(s.base), Mounts: []Mount{{treeDir, tree}},
		Args: slices.Concat([]string{"ldd"}, programs, inTree(shared)),
	})
	if err != nil {
		return Result{}, err
	}
	image, err := s.runtimeImage(tree, programs, listing)
	return Result{Container: image}, err
}

// runtimeImage takes what ldd printed for the tree in the base.
func (p Planner) runtimeImage(tree Source, programs []string, listing string) (*Container, error) {
	libraries, gpu, err := readLoaded(listing)
	image := &Container{
		User: "65532:65532",
		Copies: []Mount{
			{"/", Source{From: p.base, Root: "/", Include: baseFiles}}, {"/", holding("tmp", Source{Mode: 0o1777})},
		},
		Env: []Variable{{"PATH", treeDir + "/bin"}, {"HOME", "/tmp"}, {"SSL_CERT_FILE", "/" + baseFiles[0]}},
	}
	for _, library := range libraries {
		image.Copies = append(image.Copies, Mount{library, p.base.dir("/").file(library)})
	}
	image.Copies = append(image.Copies, Mount{treeDir, tree})
	if gpu {
		image.Env = append(image.Env,
			Variable{"NVIDIA_VISIBLE_DEVICES", "all"}, Variable{"NVIDIA_DRIVER_CAPABILITIES", "compute,utility"})
	}
	if len(programs) == 1 {
		image.Entrypoint = programs
	}
	return image, err
}

// checkRunnable refuses a tree whose programs need more than the libraries that ldd lists.
func checkRunnable(m manifest.Manifest) error {
	if m.Request.Platform != Platform {
		return fmt.Errorf("--tree: it is for %s, and runtime makes images for %s: "+
			"copy it into an image of your own", m.Request.Platform, Platform)
	}
	if m.Minimum != nil && m.Minimum.Musl != "" && m.Request.Shared {
		return errors.New("--tree: its programs need musl's loader: build without --shared, or copy it into Alpine")
	}
	for _, name := range m.Request.Backends {
		if enabled := backend.Find(name); enabled == nil || enabled.LoadsFiles {
			return fmt.Errorf("--tree: %s loads drivers and kernels as it runs: "+
				"copy the tree into an image that has those files", name)
		}
	}
	return nil
}

func inTree(names []string) []string {
	paths := make([]string, len(names))
	for i, name := range names {
		paths[i] = path.Join(treeDir, name)
	}
	return paths
}

// readLoaded returns the base's libraries that ldd listed, and whether the programs need NVIDIA's driver,
// which is the one library that the container runtime supplies.
func readLoaded(listing string) (libraries []string, gpu bool, err error) {
	for _, match := range missingLibrary.FindAllStringSubmatch(listing, -1) {
		if match[1] != "libcuda.so.1" {
			return nil, false, fmt.Errorf("--tree: its programs need %s, which neither it nor the base image has: "+
				"build with --cuda-runtime bundle, or pass a --base that has the library", match[1])
		}
		gpu = true
	}
	for _, match := range loadedLibrary.FindAllStringSubmatch(listing, -1) {
		if !strings.HasPrefix(match[1], treeDir+"/") {
			libraries = append(libraries, match[1])
		}
	}
	slices.Sort(libraries)
	return slices.Compact(libraries), gpu, nil
}
