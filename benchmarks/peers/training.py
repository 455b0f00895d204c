"""An epoch of a classifying network, the same for ours and for plain layers."""

import torch
from peers import contest


def time_epochs(network):
    data = contest.given()
    windows, labels = torch.from_numpy(data.windows), torch.from_numpy(data.labels)
    optimizer = torch.optim.Adam(network.parameters(), 5e-4, weight_decay=2e-4, fused=True)

    def epoch():
        for batch in torch.randperm(len(windows)).split(contest.BATCH):
            optimizer.zero_grad()
            torch.nn.functional.cross_entropy(network(windows[batch]), labels[batch]).backward()
            optimizer.step()

    contest.epochs(epoch, count=4)
