// Fits a line by gradient descent and by LAPACK, and catches an exception from the library.
#include <torch/torch.h>

#include <cstdio>

int main() {
  torch::manual_seed(0);
  const auto x = torch::randn({64, 1});
  const auto y = 3 * x + 2;
  torch::nn::Linear line(1, 1);
  torch::optim::SGD optimizer(line->parameters(), 0.1);
  for (int step = 0; step < 200; step++) {
    optimizer.zero_grad();
    torch::mse_loss(line(x), y).backward();
    optimizer.step();
  }
  std::printf("descent: %.2f x + %.2f\n", line->weight.item<float>(), line->bias.item<float>());

  const auto solution = std::get<0>(torch::linalg_lstsq(torch::cat({x, torch::ones_like(x)}, 1), y));
  std::printf("LAPACK: %.2f x + %.2f\n", solution[0].item<float>(), solution[1].item<float>());
  try {
    torch::mm(x, x);
  } catch (const c10::Error& error) {
    std::puts(error.what_without_backtrace());
  }
}
