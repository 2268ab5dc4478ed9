package pytorch

import "dagger/kiln/internal/compile/jobs"

// costs has the CPU seconds of PyTorch 2.6.0's files with GCC 13 at -O0: first the slowest files, and then the mean of
// each directory. A file's time goes into PyTorch's headers, so its size says little.
var costs = []jobs.Cost{
	jobs.Takes(58, `(VariableType_\d+|c10d/init)\.cpp`),
	jobs.Takes(46, `(Operators_\d+|TraceType_\d+|RegisterCPU|LazyNativeFunctions)\.cpp`),
	jobs.Takes(35, `(ADInplaceOrViewType_\d+|RegisterMeta|generated/Functions|static/(generated_|native_)?ops)\.cpp`),
	jobs.Takes(33, `(BinaryOps|Copy|FlashAttention|Sorting|UnaryOps)Kernel\.cpp\.\w+\.cpp`),
	jobs.Takes(27, `Register(Composite|Functionalization|Lazy)\w*\.cpp`),
	jobs.Takes(19, `ATen/functorch/.*\.cpp`),
	jobs.Takes(13, `torch/csrc/.*\.cpp`),
	jobs.Takes(8, `ATen/.*\.cpp`),
}
