// Usage: whisper-cli SOUND_FILE
#include "common.h"
#include "whisper.h"

#include <iostream>

int main(int argc, char ** argv) {
    const std::vector<float> samples = read_audio_data(argc > 1 ? argv[1] : "");
    std::cout << samples.size() << " samples, peak " << whisper_peak(samples.data(), samples.size()) << "\n";
}
