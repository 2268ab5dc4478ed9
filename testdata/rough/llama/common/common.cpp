#include "common.h"

#ifdef _WIN32
#    define WIN32_LEAN_AND_MEAN
#    include <windows.h>
#else
#    include <pwd.h>
#    include <sys/ioctl.h>
#    include <sys/resource.h>
#    include <termios.h>
#    include <unistd.h>
#endif

#include <chrono>
#include <condition_variable>
#include <filesystem>
#include <nlohmann/json.hpp>
#include <thread>

#ifdef __APPLE__
#    include <mach-o/dyld.h>
#    include <sys/sysctl.h>
#    include <sys/syslimits.h>
#endif
#ifdef LLAMA_SUBPROCESS
#    include <sheredom/subprocess.h>
#endif

static std::filesystem::path executable() {
#ifdef __APPLE__
    char     path[PATH_MAX];
    uint32_t size = sizeof path;
    return _NSGetExecutablePath(path, &size) == 0 ? path : "";
#elif defined(_WIN32)
    wchar_t path[MAX_PATH];
    return GetModuleFileNameW(nullptr, path, MAX_PATH) ? path : L"";
#else
    return std::filesystem::read_symlink("/proc/self/exe");
#endif
}

static int cores() {
    int count = std::thread::hardware_concurrency();
#ifdef __APPLE__
    size_t size = sizeof count;
    sysctlbyname("hw.physicalcpu", &count, &size, nullptr, 0);
#endif
    return count;
}

nlohmann::ordered_json common_system_info() {
    nlohmann::ordered_json  info;
    std::mutex              mutex;
    std::condition_variable ready;
    // The log has such a worker.
    std::thread worker([&] {
#ifdef _WIN32
        DWORD mode;
#else
        winsize window = {};
        termios terminal;
#endif
        const std::lock_guard lock(mutex);
        info = {
            { "program", executable().stem().string() },
            { "cores", cores() },
#ifdef _WIN32
            { "priority", GetPriorityClass(GetCurrentProcess()) },
            { "terminal", GetConsoleMode(GetStdHandle(STD_INPUT_HANDLE), &mode) != 0 },
#else
            { "priority", getpriority(PRIO_PROCESS, 0) },
            { "has_user", getpwuid(getuid()) != nullptr },
            { "terminal", tcgetattr(STDIN_FILENO, &terminal) == 0 && ioctl(STDOUT_FILENO, TIOCGWINSZ, &window) == 0 },
#endif
        };
        ready.notify_one();
    });
    {
        std::unique_lock lock(mutex);
        ready.wait_for(lock, std::chrono::minutes(1), [&] { return !info.is_null(); });
    }
    worker.join();
    return info;
}

int common_run(std::string command) {
#ifdef LLAMA_SUBPROCESS
#    ifdef _WIN32
    char shell[] = "cmd.exe", option[] = "/c";
#    else
    char shell[] = "/bin/sh", option[] = "-c";
#    endif
    char * const argv[] = { shell, option, command.data(), nullptr };
    return subprocess_run(argv, nullptr);
#else
    return -1;
#endif
}
