#include <cstdio>
#include <rocshmem/rocshmem.hpp>
#ifdef USE_GDA
#include <numa.h>
#endif
#ifdef USE_SDMA
#include <hsakmt/hsakmt.h>
#endif
#ifdef HAVE_EXTERNAL_MPI
#include <mpi.h>
#endif

namespace rocshmem {
__host__ void rocshmem_init() {
    std::printf("built for %s on ROCm %s\n", ROCSHMEM_OFFLOAD_TARGETS, ROCSHMEM_ROCM_VERSION);
#ifdef USE_SDMA
    hsaKmtOpenKFD();
#endif
#ifdef USE_GDA
    std::printf("GDA on %d nodes\n", numa_num_possible_nodes());
#endif
#ifdef HAVE_EXTERNAL_MPI
    int major, minor;
    MPI_Get_version(&major, &minor);
    std::printf("MPI %d\n", major);
#endif
}
}  // namespace rocshmem
