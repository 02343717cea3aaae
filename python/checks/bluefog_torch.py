"""BlueFog's neighbour and window operations must give exactly the right values.

Arguments: the number of ranks, then --nccl if that must be built in, or --gpu to run there.
"""

import sys

import bluefog.torch as bf
import torch
from bluefog.common import topology_util

STEPS = 500


def expect(what: str, found: torch.Tensor, wanted: float) -> None:
    if not bool((found == wanted).all()):
        sys.exit(f"{what} on rank {bf.rank()} gave {found.tolist()}, not {wanted}")


def check_neighbours(device: torch.device) -> None:
    def filled(value: float) -> torch.Tensor:
        return torch.full((5,), float(value), dtype=torch.float64, device=device)

    rank, (source,) = bf.rank(), bf.in_neighbor_ranks()
    for step in range(STEPS):
        average = bf.neighbor_allreduce(filled(rank + step))
        expect("neighbour all-reduce", average, (rank + source) / 2 + step)

    def received() -> torch.Tensor:
        bf.barrier()
        copy: torch.Tensor = bf.win_update("window", 0.0, {source: 1.0}, clone=True)
        bf.barrier()
        return copy

    mine = filled(rank + 1)
    bf.win_create(mine, "window", zero_init=True)
    bf.win_get("window")
    expect("window get", received(), source + 1)
    bf.win_put(filled(10 * (rank + 1)), "window")
    expect("window put", received(), 10 * (source + 1))
    bf.win_accumulate(filled(100), "window")
    expect("window accumulate", received(), 10 * (source + 1) + 100)
    bf.win_free("window")


def main() -> None:
    # Each rank hears from one other, so that every average is exact.
    bf.init(lambda size: topology_util.RingGraph(size, connect_style=1))
    if bf.size() != int(sys.argv[1]):
        sys.exit("the ranks did not find each other")
    if "--nccl" in sys.argv and not bf.nccl_built():
        sys.exit("NCCL is missing")
    if "--gpu" in sys.argv:
        torch.cuda.set_device(bf.local_rank())
    device = torch.device("cuda" if "--gpu" in sys.argv else "cpu")
    mine = torch.full((5,), bf.rank() + 1.0, device=device)
    expect("all-reduce", bf.allreduce(mine), (bf.size() + 1) / 2)
    checked = "all-reduce"
    if bf.size() > 1:
        check_neighbours(device)
        checked += f", {STEPS} neighbour all-reduces, and window get, put and accumulate"
    if bf.rank() == 0:
        print(f"check passed: {checked} on {bf.size()} ranks")


main()
