// As PyTorch does, this uses what libstdc++ and libgcc_s gained after the versions that manylinux_2_28 allows.
#include <charconv>
#include <condition_variable>
#include <filesystem>
#include <mutex>
#include <sstream>
#include <thread>
#include <torch/torch.h>
#include <vector>

std::exception_ptr at::failure() {
    std::mutex mutex;
    std::condition_variable changed;
    std::exception_ptr thrown;
    std::unique_lock<std::mutex> lock(mutex);
    std::thread worker([&] {
        try {
            throw std::runtime_error("a worker's error");
        } catch (...) {
            std::lock_guard<std::mutex> guard(mutex);
            thrown = std::current_exception();
        }
        changed.notify_one();
    });
    changed.wait(lock, [&] { return thrown != nullptr; });
    worker.join();
    return thrown;
}

std::string at::runtime() {
    std::ostringstream text;
    try {
        text << std::filesystem::file_size("/no such/../file");
    } catch (const std::filesystem::filesystem_error & error) {
        text << error.path1().lexically_normal().string() << (error.code() == std::errc::no_such_file_or_directory ? " is missing" : " is odd");
    }
#ifdef __GLIBCXX__
    volatile float third = 1.0f / 3;
    volatile _Float16 half = static_cast<_Float16>(third);
    std::vector<char> digits(text.str().size());
    text << ", half " << std::string(digits.data(), std::to_chars(digits.data(), digits.data() + digits.size(), float(half)).ptr);
#endif
    return text.str();
}
