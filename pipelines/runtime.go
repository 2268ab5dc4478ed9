package pipelines

import (
	"context"
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"dagger.io/dagger"

	"dagger/kiln/internal/output/manifest"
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

// Runtime returns an image with a tree's programs, the libraries that they load, and nothing else: not even a shell.
func (p Pipeline) Runtime(ctx context.Context, tree *dagger.Directory) (*dagger.Container, error) {
	programs, err := tree.Glob(ctx, "bin/*")
	if err != nil {
		return nil, err
	}
	if len(programs) == 0 {
		return nil, errors.New("--tree: it has no programs in bin/: give the output of a build with --programs")
	}
	if err := checkRunnable(ctx, tree); err != nil {
		return nil, err
	}
	tree = tree.Filter(dagger.DirectoryFilterOpts{
		Include: []string{"bin", "lib/*.so*", "lib/runtime", "share/licenses", "share/kiln"},
	})
	programs = inTree(programs)

	// These libraries include the plugins, which no program names.
	shared, err := tree.Glob(ctx, "lib/*.so")
	if err != nil {
		return nil, err
	}

	base := p.builder()
	listing, err := base.WithMountedDirectory(treeDir, tree).
		WithExec(slices.Concat([]string{"ldd"}, programs, inTree(shared))).Stdout(ctx)
	if err != nil {
		return nil, err
	}
	libraries, gpu, err := readLoaded(listing)
	if err != nil {
		return nil, err
	}
	sticky := dagger.DirectoryWithNewDirectoryOpts{Permissions: 0o1777}
	image := p.Client.Container(dagger.ContainerOpts{Platform: platform}).
		WithDirectory("/", base.Rootfs(), dagger.ContainerWithDirectoryOpts{Include: baseFiles}).
		WithDirectory("/", p.Client.Directory().WithNewDirectory("tmp", sticky))
	for _, library := range libraries {
		image = image.WithFile(library, base.File(library))
	}
	image = image.WithDirectory(treeDir, tree).
		WithEnvVariable("PATH", treeDir+"/bin").WithEnvVariable("HOME", "/tmp").
		WithEnvVariable("SSL_CERT_FILE", "/"+baseFiles[0]).
		WithUser("65532:65532")
	if gpu {
		image = image.WithEnvVariable("NVIDIA_VISIBLE_DEVICES", "all").
			WithEnvVariable("NVIDIA_DRIVER_CAPABILITIES", "compute,utility")
	}
	if len(programs) == 1 {
		image = image.WithEntrypoint(programs)
	}
	return image, nil
}

// checkRunnable refuses a tree whose programs need more than the libraries that ldd lists.
func checkRunnable(ctx context.Context, tree *dagger.Directory) error {
	m, err := readManifest(ctx, tree.File(manifest.Path))
	if err != nil {
		return fmt.Errorf("--tree: %w", err)
	}
	if m.Request.Platform != string(platform) {
		return fmt.Errorf("--tree: it is for %s, and runtime makes images for %s: "+
			"copy it into an image of your own", m.Request.Platform, platform)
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
