package pytorch

import (
	"cmp"
	"context"
	"strings"

	"dagger/kiln/internal/spec"
	"dagger/kiln/internal/sys/proc"
)

// readVariables reads the variables of PyTorch's own script for wheels and libtorch.
func readVariables(v *spec.Variables, flags spec.Resolved) {
	isLibtorch := flags.Command == buildLibtorch
	readOutput(v, isLibtorch)
	kind := cmp.Or(v.Get("PACKAGE_TYPE"), "wheel")
	switch {
	case kind != "wheel" && kind != "libtorch":
		v.Failf("unsupported package type PACKAGE_TYPE=%q: use wheel or libtorch", kind)
	case !isLibtorch && (kind == "libtorch" || v.Get("BUILD_PYTHONLESS") != ""):
		v.Failf("BUILD_PYTHONLESS or PACKAGE_TYPE asks for libtorch: use %s", buildLibtorch)
	}
	if flags.Wheel != "" {
		return
	}
	v.Copy("DESIRED_PYTHON", "python")
	v.Copy("PYTORCH_BUILD_VERSION", "version")
	v.Copy("PYTORCH_BUILD_NUMBER", "build-number")
	v.Copy("OVERRIDE_PACKAGE_VERSION", "package-version")
	if !isLibtorch {
		v.Copy("TORCH_PACKAGE_NAME", "package-name")
	}
	readSource(v)
}

func readOutput(v *spec.Variables, isLibtorch bool) {
	const scriptDefault = "the script's default directory"
	switch {
	case v.Get("PYTORCH_FINAL_PACKAGE_DIR") != "":
		v.Copy("PYTORCH_FINAL_PACKAGE_DIR", "output")
	case isLibtorch:
		v.Add(scriptDefault, "output", "libtorch")
	default:
		v.Add(scriptDefault, "output", "whl")
	}
}

func readSource(v *spec.Variables) {
	if v.HasCheckout("PYTORCH_ROOT") {
		v.Copy("PYTORCH_ROOT", "source")
		head := proc.Command{Args: []string{"git", "--git-dir", v.Get("PYTORCH_ROOT") + "/.git", "rev-parse", "HEAD"}}
		if commit, err := head.Output(context.Background()); err == nil {
			v.Add("PYTORCH_ROOT", "commit", commit)
		}
		return
	}
	v.Copy("PYTORCH_BRANCH", "ref")
	repo := v.Get("PYTORCH_REPO")
	isOwner := repo != "" && !strings.ContainsAny(repo, ":/")
	if isOwner {
		v.Add("PYTORCH_REPO", "repo", "https://github.com/"+repo+"/pytorch")
	} else {
		v.Copy("PYTORCH_REPO", "repo")
	}
}
