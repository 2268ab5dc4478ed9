#include "llama.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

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
        return llama_count_words(text.c_str());
    }).get();
}
