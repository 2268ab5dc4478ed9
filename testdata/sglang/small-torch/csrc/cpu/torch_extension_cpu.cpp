// This takes the place of the kernel's operators where the torch is the PyTorch fixture, which has no ATen.
#include "../module.h"

#include <numa.h>
#include <torch/torch.h>

extern "C" int has_numa_and_torch() { return numa_num_possible_nodes() > 0 && at::describe().find("dot 25") != std::string::npos; }

REGISTER_EXTENSION(common_ops)
