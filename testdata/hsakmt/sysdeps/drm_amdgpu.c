int amdgpu_device_count(void) { return 8; }
