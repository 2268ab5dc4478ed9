#include "whisper.h"

#include <algorithm>
#include <cmath>
#include <thread>
#include <vector>

// The spectrogram is computed by such workers.
float whisper_peak(const float * samples, int count) {
    std::vector<float>       peaks(2);
    std::vector<std::thread> workers;
    for (int n = 0; n < 2; n++) {
        workers.emplace_back([&peaks, samples, count, n] {
            for (int i = n; i < count; i += 2) {
                peaks[n] = std::max(peaks[n], std::fabs(samples[i]));
            }
        });
    }
    for (std::thread & worker : workers) {
        worker.join();
    }
    return ggml_fp16_to_fp32(ggml_fp32_to_fp16(std::max(peaks[0], peaks[1])));
}
