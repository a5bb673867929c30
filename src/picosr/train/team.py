"""Where a run trains: on one device, or on each of the processes that `torchrun` started."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from importlib.util import find_spec
from typing import Any, TypeVar, cast

import torch
import torch.distributed as distributed

from picosr.errors import PicosrError, UsageError

T = TypeVar("T")


@dataclass(frozen=True)
class Team:
    """Every process must make the same calls in the same order. Only the first touches the run's files."""

    rank: int = 0
    size: int = 1
    on_this_machine: int = 1
    device: str = "cpu"

    @property
    def first(self) -> bool:
        return self.rank == 0

    def from_first(self, make: Callable[[], T]) -> T:
        """What `make` gives in the first process. If it refuses, every process does."""
        if self.size == 1:
            return make()
        box: list[Any] = [None]
        if self.first:
            try:
                box[0] = make()
            except PicosrError as error:
                box[0] = error
        distributed.broadcast_object_list(box, device=torch.device("cpu"))
        if isinstance(box[0], PicosrError):
            raise box[0]
        return cast(T, box[0])

    def greatest(self, value: float) -> float:
        if self.size == 1:
            return value
        shared = torch.tensor(value, dtype=torch.float64)
        distributed.all_reduce(shared, distributed.ReduceOp.MAX)
        return shared.item()

    def share(self, form: torch.nn.Module) -> torch.nn.Module:
        """The form, with its gradients averaged over the team. GPUs share batch norm's statistics too."""
        if self.size == 1:
            return form
        if self.device != "cpu":
            form = torch.nn.SyncBatchNorm.convert_sync_batchnorm(form)
        # Some layers join late, and have no gradient until then.
        return torch.nn.parallel.DistributedDataParallel(form, find_unused_parameters=True)


ALONE = Team()


@contextmanager
def join_team(recipe: str, *, portable: bool, note: Callable[[str], None]) -> Iterator[Team]:
    """Takes a GPU if the recipe can use one and there is one."""
    gpu = portable and torch.cuda.is_available()
    if gpu and not find_spec("triton"):
        note("training on the CPU: the GPU needs Triton, which is not installed")
        gpu = False
    here = int(os.environ.get("LOCAL_WORLD_SIZE", 1))
    if gpu and here > (count := torch.cuda.device_count()):
        raise UsageError(f"{here} processes share {count} GPUs here; lower torchrun's --nproc-per-node")
    device = f"cuda:{os.environ.get('LOCAL_RANK', 0)}" if gpu else "cpu"
    if gpu:
        torch.cuda.set_device(device)
    if int(os.environ.get("WORLD_SIZE", 1)) == 1:
        yield Team(device=device)
        return
    if not portable:
        raise UsageError(f"{recipe} trains in one process; run it without torchrun")
    distributed.init_process_group("cpu:gloo,cuda:nccl" if gpu else "gloo")
    try:
        yield Team(distributed.get_rank(), distributed.get_world_size(), here, device)
    finally:
        distributed.destroy_process_group()
