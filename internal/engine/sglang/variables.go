package sglang

import "dagger/kiln/internal/spec"

// scriptProfiles maps the script's profiles and build types to kiln's flags.
var scriptProfiles = map[string]struct{ profile, cudaVersion string }{
	"cpu":      {profile: cpuProfile},
	"cublas":   {profile: cudaProfile},
	"cublas12": {profile: cudaProfile, cudaVersion: "12"},
	"cublas13": {profile: cudaProfile, cudaVersion: "13"},
	"hipblas":  {profile: rocmProfile},
	"intel":    {profile: intelProfile},
}

func readVariables(v *spec.Variables, flags spec.Resolved) {
	w := flags.Wheels
	w.Profile = readProfile(v, w.Profile)
	if v.When("FROM_SOURCE", "from-source", "") {
		w.FromSource = true
	}
	if !buildsKernel(w) {
		return
	}
	v.Copy("MAX_JOBS", "jobs")
	v.Copy("CFLAGS", "cflags")
	v.Copy("CXXFLAGS", "cxxflags")
	if w.Profile == cudaProfile {
		v.Copy("NVCC_THREADS", "nvcc-threads")
	}
}

// readProfile returns the profile that will be built. A flag for a GPU's profile overrides the variables.
func readProfile(v *spec.Variables, fromFlags string) string {
	variable := "BUILD_PROFILE"
	if v.Get(variable) == "" {
		variable = "BUILD_TYPE"
	}
	value := v.Get(variable)
	wanted, isKnown := scriptProfiles[value]
	if !isKnown && value != "" {
		v.Failf("unsupported profile %s=%q: use cpu, cublas, cublas12, cublas13, hipblas or intel",
			variable, value)
	}
	if !isKnown || fromFlags != cpuProfile {
		return fromFlags
	}
	v.Add(variable, "profile", wanted.profile)
	if wanted.cudaVersion != "" {
		v.Add(variable, "cuda-version", wanted.cudaVersion)
	}
	return wanted.profile
}
