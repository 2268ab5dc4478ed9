#include <iostream>
#include <stdexcept>
#include <torch/torch.h>

int main() {
    std::cout << at::describe() << "\n";
    try {
        std::rethrow_exception(at::failure());
    } catch (const std::runtime_error & error) {
        std::cout << "caught " << error.what() << "\n";
    }
}
