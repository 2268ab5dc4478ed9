// Added by kiln, since zig has no such header. PyTorch includes it in several places, and uses this one number.
#define SYS_thread_selfid 372
