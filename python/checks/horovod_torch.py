"""Horovod must give torch exactly the right values.

Arguments: the number of ranks, then --nccl if that must be built in, or --gpu to run there.
"""

import sys

import horovod.torch as hvd
import torch


def expect(what: str, found: torch.Tensor, wanted: float) -> None:
    if not bool((found == wanted).all()):
        sys.exit(f"{what} on rank {hvd.rank()} gave {found.tolist()}, not {wanted}")


def check(device: torch.device) -> None:
    rank, size = hvd.rank(), hvd.size()
    mean = (size + 1) / 2
    for dtype in (torch.float32, torch.float16):
        mine = torch.full((19,), rank + 1.0, dtype=dtype, device=device)
        expect(f"the average of {dtype}", hvd.allreduce(mine), mean)

    # Each rank starts from another weight, and its gradient is its rank plus one.
    weight = torch.nn.Parameter(torch.full((3,), float(rank), device=device))
    hvd.broadcast_parameters({"weight": weight.data}, root_rank=0)
    optimizer = hvd.DistributedOptimizer(torch.optim.SGD([weight], lr=1.0), [("weight", weight)])
    for _ in range(2):
        optimizer.zero_grad()
        (weight.sum() * (rank + 1)).backward()
        optimizer.step()
    expect("training", weight.data, -2 * mean)


def main() -> None:
    hvd.init()
    if hvd.size() != int(sys.argv[1]) or not (hvd.mpi_enabled() and hvd.gloo_built()):
        sys.exit("the ranks did not find each other through MPI, or Gloo is missing")
    if "--nccl" in sys.argv and not hvd.nccl_built():
        sys.exit("NCCL is missing")
    if "--gpu" in sys.argv:
        torch.cuda.set_device(hvd.local_rank())
    check(torch.device("cuda" if "--gpu" in sys.argv else "cpu"))
    if hvd.rank() == 0:
        print(f"check passed: all-reduce and training on {hvd.size()} ranks")


main()
