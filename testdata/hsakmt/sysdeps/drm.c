int drmAvailable(void) { return 1; }
