"""The P-PINN as the paper describes it, in plain torch: a network a floor, and nested autograd."""

import torch
from peers import contest

SIZES = [1, *[100] * 5, 1]


class Problem:
    """The paper's scaled record and its unknown indices."""

    def __init__(self):
        for name, values in vars(contest.given()).items():
            setattr(self, name, torch.tensor(values, dtype=torch.float32))
        self.floors = len(self.mass)
        self.indices = torch.rand(self.floors, requires_grad=True)
        self.drift = torch.eye(self.floors) - torch.ones(self.floors - 1).diag(-1)

    def residuals(self, u, acceleration):
        """Of the equation and of the data, each (time, floor)."""
        stiffness = self.drift.T * (1 - self.indices) * self.stiffness @ self.drift
        return acceleration * self.mass + u @ stiffness - self.load, acceleration - self.measured


def motion(layers, time):
    hidden = time
    for layer in layers[:-1]:
        hidden = layer(hidden).sin()
    u = layers[-1](hidden)
    (velocity,) = torch.autograd.grad(u.sum(), time, create_graph=True)
    return u, torch.autograd.grad(velocity.sum(), time, create_graph=True)[0]


def main():
    problem = Problem()
    networks = torch.nn.ModuleList(
        torch.nn.ModuleList(map(torch.nn.Linear, SIZES[:-1], SIZES[1:]))
        for _ in range(problem.floors)
    )
    parameters = [*networks.parameters(), problem.indices]
    optimizer, time = torch.optim.Adam(parameters), problem.time[:, None].requires_grad_()

    def epoch():
        motions = zip(*(motion(layers, time) for layers in networks), strict=True)
        terms = problem.residuals(*map(torch.hstack, motions))
        optimizer.zero_grad()
        sum(term.square().mean(0).sum() for term in terms).backward(inputs=parameters)
        optimizer.step()

    contest.epochs(epoch)


if __name__ == "__main__":
    main()
