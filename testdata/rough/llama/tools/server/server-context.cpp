#include "server-context.h"

#include <nlohmann/json.hpp>

std::string server_complete(const std::string & request) {
    const std::string prompt = nlohmann::json::parse(request).at("prompt");
    const int         words  = llama_count_words(prompt.c_str());
    return nlohmann::json{ { "words", words }, { "square", llama_square(words) }, { "backends", llama_backend_count() } }.dump();
}
