#include "common.h"

// As upstream: all of miniaudio is global, with other options than in llama.cpp, and stb_vorbis is on both sides of it.
#define STB_VORBIS_HEADER_ONLY
#include "stb_vorbis.c"

#define MA_NO_DEVICE_IO
#define MA_NO_ENCODING
#define MA_NO_GENERATION
#define MA_NO_NODE_GRAPH
#define MA_NO_RESOURCE_MANAGER
#define MA_NO_THREADING
#define MINIAUDIO_IMPLEMENTATION
#include "miniaudio.h"

std::vector<float> read_audio_data(const std::string & path) {
    ma_decoder_config config = ma_decoder_config_init(ma_format_f32, 1, 0);
    ma_uint64         count;
    void *            data;
    if (ma_decode_file(path.c_str(), &config, &count, &data) != MA_SUCCESS) {
        return {};
    }
    std::vector<float> samples(static_cast<float *>(data), static_cast<float *>(data) + count);
    ma_free(data, nullptr);
    return samples;
}

#undef STB_VORBIS_HEADER_ONLY
#include "stb_vorbis.c"
