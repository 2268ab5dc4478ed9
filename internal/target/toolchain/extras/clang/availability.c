// What clang calls for `if (@available(macOS 15, *))`. libSystem has the answer.
struct build_version {
    unsigned platform, version;
};

_Bool _availability_version_check(unsigned count, const struct build_version versions[]);

int __isPlatformVersionAtLeast(unsigned platform, unsigned major, unsigned minor, unsigned patch) {
    struct build_version wanted = { platform, major << 16 | minor << 8 | patch };
    return _availability_version_check(1, &wanted);
}
