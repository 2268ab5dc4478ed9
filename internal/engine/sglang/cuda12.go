package sglang

import (
	"regexp"

	"dagger/kiln/images"
	"dagger/kiln/internal/output/binary"
)

// The last release that builds for CUDA 12, and the last release whose published packages are for CUDA 12.
const (
	lastBuiltForCUDA12     = "0.5.19"
	lastPublishedForCUDA12 = "0.5.10"
)

func (r resolver) wantsCUDA12() bool {
	return r.Wheels.Profile == cudaProfile && r.CUDAVersion == images.CUDA12.CUDAVersion
}

func (r resolver) lastForCUDA12() string {
	if r.Wheels.FromSource {
		return lastBuiltForCUDA12
	}
	return lastPublishedForCUDA12
}

// wantedVersion returns --version. For CUDA 12 the default is the last release for CUDA 12, unless the user chose a
// source, or named an index that may hold the user's own packages.
func (r resolver) wantedVersion() string {
	given := r.Source(name)
	isChosen := r.Wheels.Version != "" || given.Ref != "" || given.Dir != "" || r.namesIndex
	if isChosen || !r.wantsCUDA12() {
		return r.Wheels.Version
	}
	r.Notify("SGLang has moved to CUDA 13, so the version is " + r.lastForCUDA12() + ", the last for CUDA 12")
	return r.lastForCUDA12()
}

var releaseNumber = regexp.MustCompile(`^\d+(\.\d+){0,2}`)

// checkCUDARelease refuses, for CUDA 12, a release that the default indexes have only for CUDA 13.
func (r resolver) checkCUDARelease() {
	w := &r.Wheels
	w.ForCUDA12 = r.wantsCUDA12() && w.FromSource
	if w.Profile != cudaProfile || w.Version == "" || r.namesIndex {
		return
	}
	isLater := binary.Older(r.lastForCUDA12(), releaseNumber.FindString(w.Version))
	switch {
	case r.wantsCUDA12() && isLater:
		r.Problems.Addf("--cuda-version", "SGLang %s is for CUDA 13: drop --cuda-version 12, or give --version %s, "+
			"or up to %s with --from-source", w.Version, lastPublishedForCUDA12, lastBuiltForCUDA12)
	case !r.wantsCUDA12() && !isLater && !w.FromSource:
		r.Notify("the published kernel of SGLang " + w.Version +
			" is for CUDA 12, and this takes a torch for CUDA 13: add --cuda-version 12, or --from-source")
	}
}
