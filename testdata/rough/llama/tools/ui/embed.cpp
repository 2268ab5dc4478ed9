// Usage: embed PAGE OUTPUT. It writes a function that returns the page, which is empty if there is no such file.
#include <filesystem>
#include <fstream>

int main(int, char ** argv) {
    std::ofstream out(argv[2]);
    out << "#include <string>\nstd::string llama_ui_page() { return {";
    if (std::filesystem::exists(argv[1])) {
        std::ifstream page(argv[1], std::ios::binary);
        for (char byte; page.get(byte);) {
            out << "char(" << int(byte) << "),";
        }
    }
    out << "}; }\n";
    return !out;
}
