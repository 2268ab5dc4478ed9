#include "mtmd-helper.h"

// As upstream: miniaudio is static but for one lock, and all of stb_image is global.
#define MA_API static
#define MA_NO_DEVICE_IO
#define MA_NO_ENCODING
#define MA_NO_ENGINE
#define MA_NO_GENERATION
#define MA_NO_NODE_GRAPH
#define MA_NO_RESOURCE_MANAGER
#define MINIAUDIO_IMPLEMENTATION
#define STB_IMAGE_IMPLEMENTATION
#include "miniaudio/miniaudio.h"
#include "stb/stb_image.h"

int mtmd_helper_measure(const void * file, size_t size) {
    int width, height, channels;
    if (stbi_uc * pixels = stbi_load_from_memory(static_cast<const stbi_uc *>(file), size, &width, &height, &channels, 3)) {
        stbi_image_free(pixels);
        return width * height;
    }
    ma_decoder decoder;
    ma_uint64  samples = 0;
    if (ma_decoder_init_memory(file, size, nullptr, &decoder) != MA_SUCCESS) {
        return -1;
    }
    ma_decoder_get_length_in_pcm_frames(&decoder, &samples);
    ma_decoder_uninit(&decoder);
    return samples;
}
