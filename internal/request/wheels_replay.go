package request

import (
	"regexp"
	"slices"

	"dagger/kiln/images"
	"dagger/kiln/internal/manifest"
	"dagger/kiln/internal/recipe"
)

var plainPin = regexp.MustCompile(`^\w[\w.-]*==\w[\w.!+]*$`)

// replayWheels takes from the manifest what no flag can say: the recipes' revision, and the versions that pip chose.
func (r *Request) replayWheels(m manifest.Manifest, p *Problems) {
	recorded := m.Request.Wheels
	if r.Wheels == nil || recorded == nil {
		return
	}
	if recorded.Revision < 0 || recorded.Revision > recipe.WheelsRevision {
		p.Addf("manifest", "its wheels are of revision %d, and this kiln builds 0 to %d: upgrade kiln",
			recorded.Revision, recipe.WheelsRevision)
	}
	r.Wheels.Revision, r.Wheels.ForCUDA12 = recorded.Revision, recorded.ForCUDA12
	blas := slices.Index(r.Toolchain.Addons, images.WheelBLAS.Name)
	if recorded.Revision == 0 && blas >= 0 {
		r.Toolchain.Addons[blas] = images.OpenBLAS.Name
	}
	if r.Command != SGLang || !r.Wheels.BuildsKernel() {
		return
	}
	// The output's own wheels are built again, so the only pins are those of torch and its dependencies.
	r.pins = nil
	for _, installed := range m.Toolchain.Pip {
		if !plainPin.MatchString(installed.Pin()) {
			p.Addf("manifest", "%q is no pinned package of pip's: copy it again from the output", installed.Pin())
		}
		r.pins = append(r.pins, installed.Pin())
	}
}
