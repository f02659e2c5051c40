"""What the neural methods share: a budget of steps, and the course of a fit."""

import math
from contextlib import AbstractContextManager
from types import ModuleType
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, TypeAlias

import msgspec
import numpy as np

from manikin.encoding.variables import EncodedRows
from manikin.generators.base import Fitted, Generator
from manikin.generators.neural.fitted import FittedNeural
from manikin.generators.neural.layout import Layout
from manikin.generators.neural.maker import Maker
from manikin.generators.neural.matrix import FittedMatrix
from manikin.generators.neural.record import Record
from manikin.generators.neural.unfinished import place_for
from manikin.runtime.arrays import Floats
from manikin.runtime.errors import ManikinError
from manikin.runtime.extras import require
from manikin.runtime.parallel import one_blas_thread
from manikin.runtime.randomness import stream

if TYPE_CHECKING:
    from manikin.generators.neural.training.loop import Training

_MOST_STEPS = 3000

Width: TypeAlias = Annotated[int, msgspec.Meta(ge=4, le=4096)]
Rate: TypeAlias = Annotated[float, msgspec.Meta(gt=0, le=1)]
Batch: TypeAlias = Annotated[int, msgspec.Meta(ge=16, le=2**14)]


class Neural(Generator, frozen=True, kw_only=True):
    steps: Annotated[int, msgspec.Meta(ge=1, le=10**7)] | None = None
    batch: Batch = 128
    learning_rate: Rate = 0.002
    threads: Annotated[int, msgspec.Meta(ge=1, le=256)] = 1

    # Without `steps`, it takes `pace` times the root of the number of rows. The limit on passes
    # keeps it from learning a small table by heart.
    pace: ClassVar[int]
    most_epochs: ClassVar[int]

    def fit(self, rows: EncodedRows, seed: int, start: Fitted | None = None) -> Fitted:
        """`start` is an earlier fit with these settings and variables, which goes on learning."""
        raise NotImplementedError

    def fit_matrix(
        self, matrix: Any, seed: int, context: Floats | None = None, start: Any = None
    ) -> FittedMatrix:
        """Learns a sparse matrix of patients by codes, given dense `context` features, if any."""
        raise ManikinError(f"{self.name} takes no code matrix. Choose medwgan, corgan or vae.")

    def budget(self, rows: int) -> tuple[int, int]:
        """The number of steps, and the rows in each."""
        usual = min(self.pace * rows**0.5, self.most_epochs * rows / self.batch, _MOST_STEPS)
        return self.steps or math.ceil(usual), self.batch

    def _module(self, name: str) -> ModuleType:
        name = f"manikin.generators.neural.training.{name}"
        return require(name, extra="neural", needed_for=f"The method {self.name}")

    def _training(self, seed: int, *data: object) -> "AbstractContextManager[Training]":
        checkpoint = place_for(self, str(seed), data, suffix=".npz")
        return self._module("loop").begin(seed, checkpoint, self.threads)


class WholeRows(Neural, frozen=True, kw_only=True):
    """A method whose network makes a whole row from noise."""

    calibrate: bool = True  # whether each column's shares are corrected after training

    trainer: ClassVar[str]  # its module in `training`
    takes_matrices: ClassVar[bool] = True

    def fit(self, rows: EncodedRows, seed: int, start: Fitted | None = None) -> FittedNeural:
        assert start is None or isinstance(start, FittedNeural)
        context, layout = (start.context, start.layout) if start else _layouts(rows)
        with self._training(seed, rows.symbols, context, layout, start) as training:
            source = self._module("sources").TableSource(training, rows, context, layout)
            if start:
                source.restore(start)
            fitted: FittedNeural = self._learn(training, source, start)
        with one_blas_thread():
            fitted = fitted.checked(rows, random := stream(seed, "check"))
            return fitted.calibrated(rows, random) if self.calibrate else fitted

    def fit_matrix(
        self, matrix: Any, seed: int, context: Floats | None = None, start: Any = None
    ) -> FittedMatrix:
        from scipy import sparse

        if not self.takes_matrices:
            return super().fit_matrix(matrix, seed)
        matrix = sparse.csr_array(matrix)
        given = np.empty((matrix.shape[0], 0)) if context is None else context
        given = given.astype(np.float32)
        data = matrix.shape[1], matrix.data, matrix.indices, matrix.indptr, given, start
        with self._training(seed, *data) as training:
            source = self._module("sources").MatrixSource(training, matrix, given, start)
            fitted: FittedMatrix = self._learn(training, source, start)
        with one_blas_thread():
            fitted = fitted.checked(source.matrix, given, random := stream(seed, "check"))
            return fitted.calibrated(source.matrix, given, random) if self.calibrate else fitted

    def _learn(
        self, training: "Training", source: Any, start: FittedNeural | FittedMatrix | None
    ) -> Any:
        if not source.width:
            return source.fitted(Maker(None, 0), Record())
        train = self._module(self.trainer).train
        maker, curves = train(self, training, source, start and start.maker.network)
        return source.fitted(maker, Record(curves))


def _layouts(rows: EncodedRows) -> tuple[Layout, Layout]:
    slots = Layout.of(rows.variables, rows.counts).slots
    return Layout(slots[: rows.context]), Layout(slots[rows.context :])
