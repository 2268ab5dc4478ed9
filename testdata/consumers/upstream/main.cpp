#include <llama.h>
#include <stable-diffusion.h>
#include <whisper.h>

#include <cstdio>

int main() {
    std::printf("llama " LLAMA ", whisper " WHISPER ", sd " SD ", ggml " BACKENDS ": %g\n", llama_square(3));
    return whisper_tensor_size() != sd_tensor_size();
}
