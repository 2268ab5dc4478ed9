// Links all three rough engines, and has its own stb_image, as a program that loads images does.
#include <llama.cpp/common/common.h>
#include <mtmd-helper.h>
#include <stable-diffusion.h>
#include <whisper.cpp/examples/common.h>
#include <whisper.h>

#include <cstdio>

// This copy reads only JPEG, so mtmd can read the image below only with its own.
#define STBI_ONLY_JPEG
#define STB_IMAGE_IMPLEMENTATION
#include <stb_image.h>

int main() {
    const unsigned char image[] = "P5 3 2 255\n......";
    int                 width, height, channels;
    const int           own  = stbi_info_from_memory(image, sizeof image, &width, &height, &channels);
    uint8_t             grey = 0;
    sd_generate(R"({"prompt": " a grey of 5 "})", &grey, 1);
    std::printf("[%s] square %g, child %d, pixels %d, own %d, samples %zu, grey %d\n", trim(" a b ").c_str(), llama_square(3),
                common_run("exit 3"), mtmd_helper_measure(image, sizeof image), own, read_audio_data("none").size(), grey);
}
