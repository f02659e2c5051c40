"""Pictures as data. They are binned already, and hold no cell of one to four patients."""

from typing import TypeAlias

import msgspec


class _Chart(msgspec.Struct, frozen=True, kw_only=True, tag_field="chart"):
    title: str


class Bars(_Chart, frozen=True, kw_only=True, tag="bars"):
    """The share of rows with each label."""

    labels: list[str]
    real: list[float]
    synthetic: list[float]


class Density(_Chart, frozen=True, kw_only=True, tag="density"):
    """The share of numbers between each two edges. The outer bins take in the tails."""

    edges: list[float]
    ends: tuple[str, str]  # where the tails begin, as the column writes it
    real: list[float]
    synthetic: list[float]


class Grids(_Chart, frozen=True, kw_only=True, tag="grids"):
    """Two heat maps side by side, top row first. A cell is a shade from -9 to 9; 0 is blank."""

    real: list[list[int]]
    synthetic: list[list[int]]
    across: str = ""
    up: str = ""
    labels: list[str] = []  # of both rows and columns, where they have names


class Curves(_Chart, frozen=True, kw_only=True, tag="curves"):
    """The share still free of the event at each time."""

    times: list[float]
    real: list[float]
    synthetic: list[float]


class Trajectory(_Chart, frozen=True, kw_only=True, tag="trajectory"):
    """The mean value from each time on."""

    across: str
    times: list[float]
    real: list[float]
    synthetic: list[float]


class Losses(_Chart, frozen=True, kw_only=True, tag="losses"):
    """A network's loss as it trained."""

    steps: list[int]
    losses: list[float]


class Forest(_Chart, frozen=True, kw_only=True, tag="forest"):
    """Estimates as (low, middle, high), or None where a table gives none."""

    ratios: bool  # whether they are the logarithms of ratios
    labels: list[str]
    real: list[tuple[float, float, float] | None]
    synthetic: list[tuple[float, float, float] | None]


class Scatter(_Chart, frozen=True, kw_only=True, tag="scatter"):
    """A point for each code, which lies on the diagonal where the two tables agree."""

    real: list[float]
    synthetic: list[float]
    shares: bool = False  # of patients, most of which are tiny


class TradeOff(_Chart, frozen=True, kw_only=True, tag="trade-off"):
    """A named point for each method, and whether it passed."""

    across: str
    up: str
    points: list[tuple[str, float, float, bool]]


class Sweep(_Chart, frozen=True, kw_only=True, tag="sweep"):
    """Up to three named figures at each epsilon."""

    epsilons: list[float]
    lines: dict[str, list[float]]


Chart: TypeAlias = (
    Sweep | TradeOff | Scatter | Bars | Losses | Density | Grids | Curves | Forest | Trajectory
)
