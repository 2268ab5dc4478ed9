// Usage: llama-cli FILE [SERVER]. It counts the words of the file, and prints the server's page.
#include "common.h"

#include <iostream>
#include <nlohmann/json.hpp>

int main(int argc, char ** argv) {
    std::cout << common_system_info().at("program") << " " << llama_version() << ", child " << common_run("exit 7") << "\n";
    try {
        const int words = llama_count_words_in_file(argc > 1 ? argv[1] : "");
        std::cout << words << " words\n" << (argc > 2 ? common_download(argv[2], "/") : "");
    } catch (const std::exception & error) {
        std::cout << "caught: " << error.what() << "\n";
    }
}
