// Usage: sd-cli REQUEST. It writes out.png, and with WebM also out.webm, and prints what it reads back.
#include "stable-diffusion.h"

#define STB_IMAGE_IMPLEMENTATION
#define STB_IMAGE_RESIZE_IMPLEMENTATION
#define STB_IMAGE_WRITE_IMPLEMENTATION
#include "stb_image.h"
#include "stb_image_resize.h"
#include "stb_image_write.h"

#ifdef SD_USE_WEBM
#    include <mkvmuxer/mkvmuxer.h>
#    include <mkvmuxer/mkvwriter.h>
#    include <webp/decode.h>
#    include <webp/encode.h>
#    include <webp/mux.h>
#endif

constexpr int side = 16;

#ifdef SD_USE_WEBM
// A lossy WebP image is a VP8 frame after the headers.
static bool write_video(const uint8_t * pixels) {
    constexpr size_t headers = 20;
    uint8_t *        webp;
    const size_t     size = WebPEncodeRGB(pixels, side, side, side * 3, 90, &webp);
    int              width = 0;
    WebPFree(WebPDecodeRGB(webp, size, &width, nullptr));
    printf(", webp %d wide, mux %d", width, WebPGetMuxVersion() >> 16);

    mkvmuxer::MkvWriter file;
    mkvmuxer::Segment   video;
    return file.Open("out.webm") && video.Init(&file) &&
           video.AddFrame(webp + headers, size - headers, video.AddVideoTrack(side, side, 0), 0, true) && video.Finalize();
}
#endif

int main(int argc, char ** argv) {
    uint8_t small[4 * 4 * 3], pixels[side * side * 3];
    if (argc < 2 || !sd_generate(argv[1], small, sizeof small)) {
        return 2;
    }
    stbir_resize_uint8(small, 4, 4, 0, pixels, side, side, 0, 3);
    stbi_write_png("out.png", side, side, 3, pixels, 0);
    int width, height, channels;
    printf("grey %d", *stbi_load("out.png", &width, &height, &channels, 3));
#ifdef SD_USE_WEBM
    printf(", video %d", write_video(pixels));
#endif
    puts("");
}
