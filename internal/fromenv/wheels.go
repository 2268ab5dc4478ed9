package fromenv

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"strings"

	"dagger/kiln/internal/manifest"
	"dagger/kiln/internal/proc"
	"dagger/kiln/internal/recipe"
	"dagger/kiln/internal/request"
)

// What the script's profiles and build types stand for: a profile, and a version of CUDA.
var sglangProfiles = map[string][2]string{
	"cpu": {recipe.ProfileCPU}, "hipblas": {recipe.ProfileROCm}, "intel": {recipe.ProfileIntel},
	"cublas": {recipe.ProfileCUDA}, "cublas12": {recipe.ProfileCUDA, "12"}, "cublas13": {recipe.ProfileCUDA, "13"},
}

func (r *reader) sglang(sofar manifest.Request) {
	w := *sofar.Wheels
	variable := "BUILD_PROFILE"
	if r.getenv(variable) == "" {
		variable = "BUILD_TYPE"
	}
	value := r.getenv(variable)
	if profile, known := sglangProfiles[value]; known && w.Profile == recipe.ProfileCPU {
		w.Profile = profile[0]
		if r.add(variable, "profile", profile[0]); profile[1] != "" {
			r.add(variable, "cuda-version", profile[1])
		}
	} else if !known && value != "" {
		r.errs = append(r.errs, fmt.Errorf("%s=%q is no profile that kiln builds: use cpu, cublas, cublas12, cublas13, hipblas or intel", variable, value))
	}
	w.FromSource = r.when("FROM_SOURCE", "from-source", "") || w.FromSource
	if !w.BuildsKernel() {
		return
	}
	r.copy("MAX_JOBS", "jobs")
	r.copy("CFLAGS", "cflags")
	r.copy("CXXFLAGS", "cxxflags")
	if w.Profile == recipe.ProfileCUDA {
		r.copy("NVCC_THREADS", "nvcc-threads")
	}
}

func (r *reader) pytorch(sofar manifest.Request) {
	r.copy("PYTORCH_FINAL_PACKAGE_DIR", "output")
	if r.getenv("PYTORCH_FINAL_PACKAGE_DIR") == "" {
		r.add("the script's default directory", "output", map[string]string{request.PyTorch: "whl", request.Libtorch: "libtorch"}[sofar.Command])
	}
	switch kind := cmp.Or(r.getenv("PACKAGE_TYPE"), "wheel"); {
	case kind != "wheel" && kind != "libtorch":
		r.errs = append(r.errs, fmt.Errorf("PACKAGE_TYPE=%q is no package that kiln builds: use wheel or libtorch", kind))
	case sofar.Command == request.PyTorch && (kind == "libtorch" || r.getenv("BUILD_PYTHONLESS") != ""):
		r.errs = append(r.errs, fmt.Errorf("BUILD_PYTHONLESS or PACKAGE_TYPE asks for libtorch: use %s", request.Libtorch))
	}
	if sofar.Platform == "" { // all else comes from --wheel
		return
	}
	r.copy("DESIRED_PYTHON", "python")
	r.copy("PYTORCH_BUILD_VERSION", "version")
	r.copy("PYTORCH_BUILD_NUMBER", "build-number")
	r.copy("OVERRIDE_PACKAGE_VERSION", "package-version")
	if sofar.Command == request.PyTorch {
		r.copy("TORCH_PACKAGE_NAME", "package-name")
	}
	// The script cloned into this directory when it was not there; kiln has its own cache for that.
	root := r.getenv("PYTORCH_ROOT")
	if entries, _ := os.ReadDir(root); len(entries) > 0 {
		r.copy("PYTORCH_ROOT", "source")
		head := proc.Command{Args: []string{"git", "--git-dir", root + "/.git", "rev-parse", "HEAD"}}
		if commit, err := head.Output(context.Background()); err == nil {
			r.add("PYTORCH_ROOT", "commit", commit)
		}
		return
	}
	r.copy("PYTORCH_BRANCH", "ref")
	if owner := r.getenv("PYTORCH_REPO"); strings.ContainsAny(owner, ":/") {
		r.copy("PYTORCH_REPO", "repo")
	} else if owner != "" {
		r.add("PYTORCH_REPO", "repo", "https://github.com/"+owner+"/pytorch")
	}
}
