#include "stable-diffusion.h"

#include "ggml-backend.h"
#include "ggml-cpp.h"
#include "ggml-impl.h"
#include "json.hpp"

#include <algorithm>
#include <regex>
#include <thread>

// whisper.cpp's helper library has a function of the same name and type.
std::string trim(const std::string & text) {
    const size_t start = std::min(text.find_first_not_of(' '), text.size());
    return text.substr(start, text.find_last_not_of(' ') + 1 - start);
}

// The engine's own functions are named like ggml's.
static float ggml_ext_square(float x) {
    ggml_backend_load_all();
    ggml_backend_ptr cpu(ggml_backend_init_by_type(GGML_BACKEND_DEVICE_TYPE_CPU, nullptr));
    ggml_context_ptr ctx(ggml_init({ 1 << 20, nullptr, true }));
    ggml_tensor *    in     = ggml_new_tensor_1d(ctx.get(), GGML_TYPE_F32, 1);
    ggml_tensor *    square = ggml_sqr(ctx.get(), in);
    ggml_cgraph *    graph  = ggml_new_graph(ctx.get());
    ggml_build_forward_expand(graph, ggml_neg_inplace(ctx.get(), square));

    ggml_backend_buffer_ptr buffer(ggml_backend_alloc_ctx_tensors(ctx.get(), cpu.get()));
    ggml_backend_tensor_set(in, &x, 0, sizeof x);
    // Only the first node runs. ggml-impl.h declares this function, and a shared ggml 1.1.1 hides it.
    ggml_cgraph first = ggml_graph_view(graph, 0, 1);
    ggml_backend_graph_compute(cpu.get(), &first);
    ggml_backend_tensor_get(square, &x, 0, sizeof x);
    return x;
}

int sd_generate(const char * request, uint8_t * bytes, int count) {
    const nlohmann::json parsed = nlohmann::json::parse(request, nullptr, false);
    const std::string    prompt = parsed.is_object() ? trim(parsed.value("prompt", "")) : "";
    std::smatch          match;
    if (!std::regex_match(prompt, match, std::regex("a grey of (\\d{1,2})"))) {
        return 0;
    }
    // The model loader starts threads, and the library does not name Threads::Threads.
    std::thread([&] { std::fill_n(bytes, count, static_cast<int>(ggml_ext_square(std::stoi(match[1])))); }).join();
    return 1;
}
