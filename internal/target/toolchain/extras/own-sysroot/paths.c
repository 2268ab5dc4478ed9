// Makes the narrow file functions of Windows take UTF-8, as they do on other systems. They otherwise use the process's
// code page, which a library cannot choose. sysroot.sh points the declarations in the headers here.
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <windows.h>

// Text that is not UTF-8 comes from a caller that uses the code page. A size of -1 means up to the terminator.
unsigned __kiln_code_page(const char * text, int size) {
    if (MultiByteToWideChar(CP_UTF8, MB_ERR_INVALID_CHARS, text, size, NULL, 0) > 0) {
        return CP_UTF8;
    }
    return AreFileApisANSI() ? CP_ACP : CP_OEMCP;
}

// Returns NULL, with both error codes set, on failure.
static wchar_t * widen(const char * text) {
    const unsigned page = __kiln_code_page(text, -1);
    const int      size = MultiByteToWideChar(page, 0, text, -1, NULL, 0);
    if (size == 0) {
        errno = EINVAL;
        return NULL;
    }
    wchar_t * wide = malloc(size * sizeof(wchar_t));
    if (wide == NULL) {
        SetLastError(ERROR_NOT_ENOUGH_MEMORY);
        return NULL;
    }
    MultiByteToWideChar(page, 0, text, -1, wide, size);
    return wide;
}

static void release(wchar_t * wide) {
    const DWORD error = GetLastError();
    free(wide);
    SetLastError(error);
}

FILE * fopen(const char * path, const char * mode) {
    wchar_t * wide_path = widen(path);
    wchar_t * wide_mode = widen(mode);
    FILE *    file      = wide_path && wide_mode ? _wfopen(wide_path, wide_mode) : NULL;
    release(wide_path);
    release(wide_mode);
    return file;
}

HANDLE CreateFileA(const char * path, DWORD access, DWORD sharing, SECURITY_ATTRIBUTES * security, DWORD creation,
                   DWORD flags, HANDLE model) {
    wchar_t * wide = widen(path);
    HANDLE    file = wide ? CreateFileW(wide, access, sharing, security, creation, flags, model) : INVALID_HANDLE_VALUE;
    release(wide);
    return file;
}

DWORD GetFileAttributesA(const char * path) {
    wchar_t *   wide       = widen(path);
    const DWORD attributes = wide ? GetFileAttributesW(wide) : INVALID_FILE_ATTRIBUTES;
    release(wide);
    return attributes;
}
