// Writes a model of random weights, in llama.cpp's architecture and with no vocabulary, to model.gguf.
// The arguments are the weights' type, such as q4_0, and `small` or `110M`.
#include <ggml.h>
#include <gguf.h>

#include <random>
#include <string>
#include <vector>

int main(int, char ** argv) {
    ggml_type type = GGML_TYPE_F32;
    for (ggml_type candidate : { GGML_TYPE_Q4_0, GGML_TYPE_Q8_0, GGML_TYPE_BF16 }) {
        if (std::string(argv[1]) == ggml_type_name(candidate)) {
            type = candidate;
        }
    }
    const bool     small = std::string(argv[2]) == "small";
    const int      width = small ? 256 : 768, hidden = small ? 512 : 2048;
    const int      vocabulary = small ? 512 : 32000, layers = small ? 2 : 12;
    ggml_context * ctx   = ggml_init({ 512 << 20, nullptr, false });
    gguf_context * model = gguf_init_empty();
    gguf_set_val_str(model, "general.architecture", "llama");
    gguf_set_val_str(model, "tokenizer.ggml.model", "no_vocab");
    gguf_set_val_u32(model, "llama.vocab_size", vocabulary);
    gguf_set_val_u32(model, "llama.context_length", 512);
    gguf_set_val_u32(model, "llama.embedding_length", width);
    gguf_set_val_u32(model, "llama.feed_forward_length", hidden);
    gguf_set_val_u32(model, "llama.block_count", layers);
    gguf_set_val_u32(model, "llama.attention.head_count", width / 64);
    gguf_set_val_f32(model, "llama.attention.layer_norm_rms_epsilon", 1e-5f);

    std::mt19937                    random(1);
    std::normal_distribution<float> weight(0, 0.02f);
    const auto                      add = [&](const std::string & name, int columns, int rows) {
        std::vector<float> values(columns * rows);
        for (float & value : values) {
            value = weight(random);
        }
        ggml_tensor * tensor = ggml_new_tensor_2d(ctx, rows == 1 ? GGML_TYPE_F32 : type, columns, rows);
        ggml_quantize_chunk(tensor->type, values.data(), tensor->data, 0, rows, columns, nullptr);
        gguf_add_tensor(model, ggml_set_name(tensor, (name + ".weight").c_str()));
    };
    add("token_embd", width, vocabulary);
    add("output_norm", width, 1);
    for (int layer = 0; layer < layers; layer++) {
        const std::string block = "blk." + std::to_string(layer) + ".";
        for (const char * name : { "attn_q", "attn_k", "attn_v", "attn_output" }) {
            add(block + name, width, width);
        }
        add(block + "attn_norm", width, 1);
        add(block + "ffn_norm", width, 1);
        add(block + "ffn_gate", width, hidden);
        add(block + "ffn_up", width, hidden);
        add(block + "ffn_down", hidden, width);
    }
    return !gguf_write_to_file(model, "model.gguf", false);
}
