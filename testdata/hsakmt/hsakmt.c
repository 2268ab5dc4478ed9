#include "hsakmt.h"

#include <stdio.h>

int drmAvailable(void);
int amdgpu_device_count(void);
int numa_num_possible_nodes(void);

int hsaKmtOpenKFD(void) {
    printf("hsakmt sees drm %d, %d devices, %d nodes\n",
           drmAvailable(), amdgpu_device_count(), numa_num_possible_nodes());
    return 0;
}
