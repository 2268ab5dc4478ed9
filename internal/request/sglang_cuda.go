package request

import (
	"regexp"

	"dagger/kiln/images"
	"dagger/kiln/internal/binary"
	"dagger/kiln/internal/recipe"
)

func (r *Request) wantsCUDA12(o Options) bool {
	return r.Wheels.Profile == recipe.ProfileCUDA && o.CUDAVersion == images.CUDA12.CUDAVersion
}

func (r *Request) lastForCUDA12() string {
	if r.Wheels.FromSource {
		return recipe.LastSGLangForCUDA12
	}
	return recipe.LastPublishedSGLangForCUDA12
}

// sglangVersion is --version. For CUDA 12 the default is the last release for it, unless the user chose a source or
// has an index, which may hold packages of their own.
func (r *Request) sglangVersion(o Options) string {
	given := o.Sources[recipe.SGLang.Name]
	chosen := o.Version != "" || given.Ref != "" || given.Dir != nil || namesIndex(o)
	if chosen || !r.wantsCUDA12(o) {
		return o.Version
	}
	r.Notices = append(r.Notices, "SGLang has moved to CUDA 13, so the version is "+r.lastForCUDA12()+
		", the last for CUDA 12")
	return r.lastForCUDA12()
}

var releaseNumber = regexp.MustCompile(`^\d+(\.\d+){0,2}`)

// checkCUDARelease refuses a release that the default indexes have only for CUDA 13, if CUDA 12 is asked for.
func (r *Request) checkCUDARelease(o Options, p *Problems) {
	w := r.Wheels
	w.ForCUDA12 = r.wantsCUDA12(o) && w.FromSource
	if w.Profile != recipe.ProfileCUDA || w.Version == "" || namesIndex(o) {
		return
	}
	isLater := binary.Older(r.lastForCUDA12(), releaseNumber.FindString(w.Version))
	switch {
	case r.wantsCUDA12(o) && isLater:
		p.Addf("--cuda-version", "SGLang %s is for CUDA 13: drop --cuda-version 12, or give --version %s, "+
			"or up to %s with --from-source", w.Version, recipe.LastPublishedSGLangForCUDA12, recipe.LastSGLangForCUDA12)
	case !r.wantsCUDA12(o) && !isLater && !w.FromSource:
		r.Notices = append(r.Notices, "the published kernel of SGLang "+w.Version+
			" is for CUDA 12, and this takes a torch for CUDA 13: add --cuda-version 12, or --from-source")
	}
}
