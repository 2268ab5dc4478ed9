#pragma once

#ifdef __cplusplus
extern "C"
#endif
// Prints the answers of the three libraries that hsakmt links.
int hsaKmtOpenKFD(void);
