package ggml

import "dagger/kiln/internal/compile/jobs"

// costs has the CPU seconds of ggml 1.1.1's slowest files, with CUDA 13 for sm_90. The patterns also match the names
// in other versions. Most of these files are a few lines that instantiate templates, so their size says nothing.
var costs = []jobs.Cost{
	jobs.Takes(170, `mmq-instance-nvfp4\.cu`),
	jobs.Takes(90, `mmq-instance-(mxfp4|q[2456]_k)\.cu`),
	jobs.Takes(60, `mmq-instance-.*\.cu`),
	jobs.Takes(200, `fattn-mma-.*-ncols1_8-ncols2_1\.cu`),
	jobs.Takes(80, `fattn-mma-.*-ncols1_1-ncols2_8\.cu`),
	jobs.Takes(120, `fattn-mma-.*-ncols2_1\.cu`),
	jobs.Takes(17, `fattn-mma-.*-ncols2_(16|32)\.cu`),
	jobs.Takes(50, `fattn-mma-.*\.cu`),
	jobs.Takes(85, `fattn-tile-.*-dkq256-.*\.cu`),
	jobs.Takes(55, `fattn-tile-.*-dkq512-.*\.cu`),
	jobs.Takes(15, `fattn-tile-.*-dkq(192|320)-.*\.cu`),
	jobs.Takes(35, `fattn-tile-.*\.cu`),
	jobs.Takes(14, `fattn-vec-.*\.cu`),
	jobs.Takes(19, `mmf-instance-.*\.cu`),
	jobs.Takes(80, `mmvq\.cu`),
	jobs.Takes(60, `mmvf\.cu`),
	jobs.Takes(40, `(argsort|binbcast|fattn)\.cu`),
	jobs.Takes(20, `(cumsum|lightning-indexer|mean|mmq-few|ssm-scan|sum|top-k)\.cu`),
	jobs.Takes(14, `ggml-cuda\.cu`),
	// The memory of these backends is not measured.
	jobs.Takes(0, `ggml-(opencl|sycl|vulkan)/.*\.cpp`).Needs(3 * jobs.GiB),
}
