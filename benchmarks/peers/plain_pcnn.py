"""IPM-PCNN in plain torch.nn layers."""

import torch
from peers.training import time_epochs
from torch import nn


def branch(convolution, pool, peak, kernels):
    first, second = convolution(1, 64, kernels[0]), convolution(64, 128, kernels[1])
    return nn.Sequential(first, nn.ReLU(), pool(2), second, nn.ReLU(), peak(1), nn.Flatten())


class Network(nn.Module):
    def __init__(self):
        super().__init__()
        self.signal = branch(nn.Conv1d, nn.MaxPool1d, nn.AdaptiveMaxPool1d, (7, 5))
        self.matrix = branch(nn.Conv2d, nn.MaxPool2d, nn.AdaptiveMaxPool2d, (3, 3))
        dense = nn.Linear(256, 150), nn.ReLU(), nn.Linear(150, 100), nn.ReLU()
        self.head = nn.Sequential(*dense, nn.Dropout(0.5), nn.Linear(100, 4))

    def forward(self, windows):
        matrices = windows.mT @ windows / windows.shape[1]
        found = self.signal(windows.flatten(1)[:, None]), self.matrix(matrices[:, None])
        return self.head(torch.cat(found, dim=1))


if __name__ == "__main__":
    time_epochs(Network())
