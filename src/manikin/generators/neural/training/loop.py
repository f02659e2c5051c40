"""The one training loop: rounds of steps, with progress, loss curves and checkpoints.

Each round has its own random stream and PyTorch's global one is never used. So a run does not
depend on what trains beside it, and one that is resumed equals one that was never stopped.
"""

import math
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import torch
from torch import Tensor, nn
from torch.optim.adam import adam

from manikin.generators.neural.record import Curve
from manikin.generators.neural.training.checkpoints import Checkpoint
from manikin.generators.neural.training.parts import initialise
from manikin.generators.neural.unfinished import discard
from manikin.runtime.errors import ManikinError
from manikin.runtime.progress import report
from manikin.runtime.randomness import stream

Module = TypeVar("Module", bound=nn.Module)
Losses = Mapping[str, Tensor]

SAVE_SECONDS = 10
_ROUNDS = 50  # in a phase, and so the points on a curve


@dataclass(frozen=True)
class Phase:
    name: str
    steps: int
    # Takes one step, given the share of the phase that is done, and names its losses.
    step: Callable[[float, np.random.Generator], Losses]
    # Called after each round, for losses on rows that were held back.
    review: Callable[[], Losses] = dict


class Adam:
    """PyTorch's own kernel. Its optimiser classes load a compiler, which outlasts a small fit."""

    def __init__(
        self, weights: Iterable[Tensor], rate: float, betas: tuple[float, float], decay: float
    ) -> None:
        self.weights, self._rate, self._betas, self._decay = list(weights), rate, betas, decay
        self.means = [torch.zeros_like(weight) for weight in self.weights]
        self.squares = [torch.zeros_like(weight) for weight in self.weights]
        self.counts = [weight.new_zeros(()) for weight in self.weights]

    def descend(self, loss: Tensor, done: float) -> None:
        self.apply(torch.autograd.grad(loss, self.weights, materialize_grads=True), done)

    @torch.no_grad()
    def apply(self, gradients: Sequence[Tensor], done: float) -> None:
        """The rate falls to nothing over the second half, so that the weights come to rest."""
        adam(
            self.weights,
            [gradient.contiguous() for gradient in gradients],
            self.means,
            self.squares,
            [],
            self.counts,
            fused=True,
            decoupled_weight_decay=True,
            amsgrad=False,
            beta1=self._betas[0],
            beta2=self._betas[1],
            lr=self._rate * min(1, 2 * (1 - done)),
            weight_decay=self._decay,
            eps=1e-8,
            maximize=False,
        )


class Training:
    """One run. All that changes in it comes from its methods, and so can be saved."""

    def __init__(self, seed: int, checkpoint: Path | None = None) -> None:
        self.seed, self._checkpoint = seed, checkpoint and Checkpoint(checkpoint)
        self.device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
        self._state: list[Tensor] = []
        self._losses: dict[str, Any] = {}  # by name: rounds by (step, loss)

    def network(self, module: Module) -> Module:
        initialise(module, stream(self.seed, "weights", len(self._state)))
        self._state += module.to(self.device).state_dict().values()
        return module

    def adam(
        self,
        weights: Iterable[Tensor],
        rate: float,
        betas: tuple[float, float] = (0.9, 0.99),
        decay: float = 0,
    ) -> Adam:
        optimiser = Adam(weights, rate, betas, decay)
        self._state += optimiser.means + optimiser.squares + optimiser.counts
        return optimiser

    def variable(self, value: float) -> Tensor:
        self._state.append(torch.tensor(value, device=self.device))
        return self._state[-1]

    def tensor(self, array: Any) -> Tensor:
        return torch.from_numpy(array if array.flags.writeable else array.copy()).to(self.device)

    def noise(self, shape: Sequence[int], random: np.random.Generator) -> Tensor:
        return self.tensor(random.standard_normal(tuple(shape), np.float32))

    def run(self, phases: Sequence[Phase]) -> list[Curve]:
        rounds = [
            (phase, steps.tolist())
            for phase in phases
            if phase.steps
            for steps in np.array_split(np.arange(phase.steps), min(_ROUNDS, phase.steps))
        ]
        saved = time.monotonic()
        for index in range(self._resume(), len(rounds)):
            phase, steps = rounds[index]
            report(phase.name, steps[0], phase.steps)
            self._round(phase, steps, stream(self.seed, "training", index))
            if self._checkpoint and time.monotonic() - saved >= SAVE_SECONDS:
                self._checkpoint.save(self._arrays(index + 1))
                saved = time.monotonic()
        report("Training", 1, 1)
        if self._checkpoint:
            discard(self._checkpoint.path)
        return [
            Curve(name, points[:, 0].astype(int).tolist(), points[:, 1].round(4).tolist())
            for name, points in self._losses.items()
        ]

    def _round(self, phase: Phase, steps: list[int], random: np.random.Generator) -> None:
        totals: dict[str, Any] = {}
        for step in steps:
            for name, loss in phase.step(step / phase.steps, random).items():
                totals[name] = totals.get(name, 0) + loss.detach() / len(steps)
        for name, total in {**totals, **phase.review()}.items():
            if not math.isfinite(mean := float(total)):
                if self._checkpoint:
                    discard(self._checkpoint.path)
                raise ManikinError(
                    "Training collapsed: its loss is no longer a number. Set a lower "
                    "learning_rate, or choose another method."
                )
            earlier = self._losses.get(name, np.empty((0, 2)))
            self._losses[name] = np.vstack([earlier, [steps[-1] + 1, mean]])

    def _arrays(self, rounds: int) -> dict[str, Any]:
        state = {str(index): tensor.cpu().numpy() for index, tensor in enumerate(self._state)}
        return {"rounds": rounds, **state, **self._losses}

    def _resume(self) -> int:
        """Returns how many rounds are done already."""
        if not (stored := self._checkpoint and self._checkpoint.load()):
            return 0
        for index, tensor in enumerate(self._state):
            tensor.copy_(self.tensor(stored.pop(str(index))))
        rounds, self._losses = int(stored.pop("rounds")), stored
        return rounds


@contextmanager
def begin(seed: int, checkpoint: Path | None = None, threads: int = 1) -> Iterator[Training]:
    """Sums are rounded differently on more threads, so their number is a setting."""
    before = torch.get_num_threads()
    torch.set_num_threads(threads)
    try:
        with torch.enable_grad():
            yield Training(seed, checkpoint)
    finally:
        torch.set_num_threads(before)
