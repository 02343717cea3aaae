"""Run on four ranks: BlueFog's optimizers must bring every parameter of the ranks together."""

import bluefog.torch as bf
import torch

bf.init()


class WithOwnParameter(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.scale = torch.nn.Parameter(torch.ones(1))
        self.layer = torch.nn.Linear(2, 1)

    def forward(self, inputs):
        return self.scale * self.layer(inputs)


def spread(model):
    mine = torch.cat([weight.detach().ravel() for weight in model.parameters()])
    return bf.allgather(mine[None]).std(dim=0).max().item()


def converges(wrap, model):
    with torch.no_grad():
        for weight in model.parameters():
            weight.fill_(bf.rank())
    optimizer = wrap(torch.optim.SGD(model.parameters(), lr=0.0), model)
    for _ in range(30):
        optimizer.zero_grad()
        model(torch.ones(2)).sum().backward()
        bf.barrier()
        optimizer.step()
    assert spread(model) < 1e-3, (wrap, model, spread(model))
    return optimizer


alive_at_exit = []
for index, make in enumerate([lambda: torch.nn.Linear(2, 1), WithOwnParameter]):
    converges(bf.DistributedAdaptWithCombineOptimizer, make())
    converges(bf.DistributedAdaptThenCombineOptimizer, make())
    alive_at_exit.append(
        converges(lambda *both, i=index: bf.DistributedWinPutOptimizer(*both, 1, str(i)), make())
    )

model = torch.nn.Linear(2, 1)
adam = torch.optim.Adam(model.parameters(), lr=0.5 * (bf.rank() + 1))
bf.broadcast_optimizer_state(adam, root_rank=0)
assert adam.param_groups[0]["lr"] == 0.5

if bf.rank() == 0:
    print("all optimizers work")
