
// Appended to an engine. Counts the ways in which a library finds a file by a narrow path.
#include <windows.h>

#include <cstdio>
#include <filesystem>
#include <fstream>

extern "C" __attribute__((visibility("default"))) int llama_opens(const char * path) {
    const std::string round_trip = std::filesystem::path(path).string();
    return (std::fopen(path, "rb") != nullptr) + std::ifstream(path).is_open() + std::filesystem::exists(path) +
           std::ifstream(round_trip).is_open() + (GetFileAttributesA(path) != INVALID_FILE_ATTRIBUTES) +
           (CreateFileA(path, 0, FILE_SHARE_READ | FILE_SHARE_WRITE, nullptr, OPEN_EXISTING, 0, nullptr) !=
            INVALID_HANDLE_VALUE);
}
