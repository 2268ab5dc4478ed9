#pragma once

#ifdef __cplusplus
extern "C"
#endif
int numa_num_possible_nodes(void);
