"""Trains a small convolutional network on batches from two worker processes, and reloads it."""

import io
import os

import torch
from torch import nn
from torch.utils.data import DataLoader, Dataset


class Stripes(Dataset):
    """Noisy 8 x 8 images with a horizontal or a vertical line."""

    def __len__(self):
        return 256

    def __getitem__(self, index):
        image = 0.1 * torch.randn(1, 8, 8, generator=torch.Generator().manual_seed(index))
        label, line = index % 2, index // 2 % 8
        image.select(1 + label, line).add_(1)
        return image, label, os.getpid()


def network():
    return nn.Sequential(nn.Conv2d(1, 4, 3, padding=1), nn.ReLU(), nn.AdaptiveMaxPool2d(1), nn.Flatten(), nn.Linear(4, 2))


def main():
    torch.manual_seed(0)
    model, workers = network(), set()
    optimizer = torch.optim.Adam(model.parameters(), lr=0.05)
    loader = DataLoader(Stripes(), batch_size=32, shuffle=True, num_workers=2, persistent_workers=True)
    for _ in range(10):
        for images, labels, processes in loader:
            workers.update(processes.tolist())
            optimizer.zero_grad()
            nn.functional.cross_entropy(model(images), labels).backward()
            optimizer.step()

    saved, reloaded = io.BytesIO(), network()
    torch.save(model.state_dict(), saved)
    saved.seek(0)
    reloaded.load_state_dict(torch.load(saved))
    right = sum((reloaded(images).argmax(1) == labels).numpy().sum() for images, labels, _ in loader)
    with open("/proc/self/maps", encoding="utf-8") as maps:
        runtimes = {line.split(maxsplit=5)[5].strip() for line in maps if "/libgomp" in line}
    assert runtimes == {os.path.realpath(os.path.join(torch.__path__[0], "lib", "libgomp.so.1"))}, runtimes
    print(f"{len(workers - {os.getpid()})} workers, {right} of 256 right")


if __name__ == "__main__":
    # With this strategy the batches go through torch_shm_manager, the wheel's own program.
    torch.multiprocessing.set_sharing_strategy("file_system")
    main()
