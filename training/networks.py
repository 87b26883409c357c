"""The two networks. Widths are multiples of 16, which is what onnxruntime's CPU kernels work in."""

import torch
from torch import nn
from torch.nn import functional

from cellgraph.imaging.learned.contract import FIRST_TYPE, NUCLEUS_TYPES, SIZES
from cellgraph.imaging.learned.intensity import CHANNELS

# Per level, from half resolution down: width, and blocks on the way down and on the way up.
DESIGNS = {
    "slim": ((16, 0, 1), (32, 1, 1), (64, 1, 1), (64, 1, 0)),
    "wide": ((32, 0, 1), (48, 1, 1), (64, 2, 1), (96, 1, 0)),
    "coarse": ((16, 0, 1), (48, 1, 1), (64, 2, 1), (96, 1, 0)),
}


def convolve(before: int, after: int, kernel: int = 3, stride: int = 1) -> nn.Sequential:
    return nn.Sequential(
        nn.Conv2d(before, after, kernel, stride, (kernel - 1) // 2, bias=False), nn.BatchNorm2d(after)
    )


def halve(before: int, after: int, kernel: int = 3) -> nn.Sequential:
    return nn.Sequential(convolve(before, after, kernel, 2), nn.ReLU(inplace=True))


class Residual(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.change = convolve(width, width)

    def forward(self, features: torch.Tensor) -> torch.Tensor:
        return torch.relu_(self.change(features) + features)


def blocks(width: int, count: int) -> nn.Sequential:
    return nn.Sequential(*(Residual(width) for _ in range(count)))


class NucleusNetwork(nn.Module):
    """A U-Net that never works at full resolution, where most of a U-Net's time goes."""

    def __init__(self, design: str) -> None:
        super().__init__()
        self.down, self.narrow, self.up = nn.ModuleList(), nn.ModuleList(), nn.ModuleList()
        before = CHANNELS
        for level, (width, down, _) in enumerate(DESIGNS[design]):
            self.down.append(nn.Sequential(halve(before, width, 3 if level else 4), blocks(width, down)))
            before = width
        for width, _, up in DESIGNS[design][-2::-1]:
            self.narrow.append(convolve(before, width, 1))
            self.up.append(blocks(width, up))
            before = width
        self.head = nn.Conv2d(before, FIRST_TYPE + len(NUCLEUS_TYPES), 1)
        with torch.no_grad():
            self.head.weight *= 0.2
            self.head.bias[:2] = -2.5

    def forward(self, features: torch.Tensor) -> torch.Tensor:
        skips = []
        for down in self.down:
            features = down(features)
            skips.append(features)
        for narrow, up, skip in zip(self.narrow, self.up, skips[-2::-1], strict=True):
            features = up(functional.interpolate(narrow(features), scale_factor=2.0) + skip)
        return self.head(features)


def size_network() -> nn.Sequential:
    return nn.Sequential(
        halve(CHANNELS, 16, 4),
        halve(16, 32),
        halve(32, 48),
        blocks(48, 1),
        halve(48, 64),
        blocks(64, 2),
        nn.Conv2d(64, len(SIZES) + 1, 1),
    )
