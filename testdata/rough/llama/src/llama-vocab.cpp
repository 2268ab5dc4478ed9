#include "llama.h"

#include <fcntl.h>
#ifdef _WIN32
#    define WIN32_LEAN_AND_MEAN
#    include <io.h>
#    include <windows.h>
#else
#    include <sys/mman.h>
#    include <sys/resource.h>
#    include <unistd.h>
#endif

#include <codecvt>
#include <filesystem>
#include <future>
#include <locale>
#include <regex>
#include <system_error>

#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

int llama_count_words(const char * text) {
    const std::wstring wide = std::wstring_convert<std::codecvt_utf8<wchar_t>>().from_bytes(text);
    const std::wregex  word(L"[^ \n]+");
    return std::distance(std::wsregex_iterator(wide.begin(), wide.end(), word), std::wsregex_iterator());
}

int llama_count_words_in_file(const char * path) {
    // The loader checks tensors in futures, which carry an exception to the caller.
    return std::async(std::launch::async, [path] {
        const size_t size = std::filesystem::file_size(path);
        const int    fd   = open(path, O_RDONLY);
#ifdef _WIN32
        HANDLE mapping = CreateFileMappingA(HANDLE(_get_osfhandle(fd)), nullptr, PAGE_READONLY, 0, 0, nullptr);
        void * data    = MapViewOfFile(mapping, FILE_MAP_READ, 0, 0, 0);
        CloseHandle(mapping);
        close(fd);
        if (data == nullptr) {
            throw std::system_error(GetLastError(), std::system_category(), path);
        }
        // This function is declared only for Windows 8 and later.
        WIN32_MEMORY_RANGE_ENTRY range = { data, size };
        PrefetchVirtualMemory(GetCurrentProcess(), 1, &range, 0);
        const std::string text(static_cast<const char *>(data), size);
        UnmapViewOfFile(data);
#else
        void *       data = mmap(nullptr, size, PROT_READ, MAP_SHARED, fd, 0);
        close(fd);
        if (data == MAP_FAILED) {
            throw std::system_error(errno, std::generic_category(), path);
        }
        posix_madvise(data, size, POSIX_MADV_WILLNEED);
        rlimit lockable;
        if (getrlimit(RLIMIT_MEMLOCK, &lockable) == 0 && size <= lockable.rlim_cur) {
            mlock(data, size);
        }
        const std::string text(static_cast<const char *>(data), size);
        munmap(data, size);
#endif
        return llama_count_words(text.c_str());
    }).get();
}
