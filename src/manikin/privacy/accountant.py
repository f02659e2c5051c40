"""The one way in which a private fit learns anything from real rows. It pays before it looks.

Neighbouring tables differ by one row, added or removed. Each price may depend on earlier answers,
which is sound because the total is capped in advance (Feldman and Zrnic, 2021).
"""

import math
from collections.abc import Mapping
from statistics import NormalDist
from typing import TypeVar

import numpy as np

from manikin.privacy import noise
from manikin.privacy.budget import USUAL_DELTA, allowance, default_delta
from manikin.privacy.ledger import Entry, Ledger
from manikin.privacy.small_counts import MIN_PATIENTS
from manikin.runtime.arrays import Floats, Integers

Key = TypeVar("Key", str, float)

_COUNT_SHARE = 0.01
_THRESHOLD_SHARE = 0.25  # of delta; the rest is for the conversion from rho
_HEADROOM = 1 - 1e-9  # so that rounding never takes a sum of prices past the allowance
_GAUSSIAN = "discrete Gaussian"


def sigma_for(rho: float) -> float:
    """The noise that this price buys for counts to which a patient adds 1."""
    return math.sqrt(0.5 / rho)


class Accountant:
    def __init__(self, epsilon: float, delta: float | None, patients: int, searches: int) -> None:
        """Pays for the count of patients at once. `searches` is how often `discover` may run."""
        self._entries: dict[str, Entry] = {}
        self._allowance = allowance(epsilon, (1 - _THRESHOLD_SHARE) * (delta or USUAL_DELTA))
        count = self.measure(np.array([patients]), _COUNT_SHARE * self.remaining, "Patient count")
        self.patients = max(int(count[0]), 1)
        self._epsilon, self._delta = epsilon, delta or default_delta(self.patients)
        self._allowance = allowance(epsilon, (1 - _THRESHOLD_SHARE) * self._delta)
        self._searches_left, self._delta_each = searches, _THRESHOLD_SHARE * self._delta / searches

    @property
    def remaining(self) -> float:
        return self._allowance.rho * _HEADROOM - sum(e.rho for e in self._entries.values())

    def ledger(self) -> Ledger:
        return Ledger(
            epsilon=self._epsilon,
            delta=self._delta,
            rho=self._allowance.rho,
            order=self._allowance.order,
            entries=tuple(self._entries.values()),
        )

    def measure(self, counts: Integers, rho: float, purpose: str) -> Floats:
        """A noisy histogram, whose cells are public and hold each patient once at most."""
        self._pay(purpose, _GAUSSIAN, rho)
        return noise.with_noise(counts, sigma_for(rho))

    def discover(
        self, known: Integers, found: Mapping[Key, int], rho: float, purpose: str
    ) -> tuple[Floats, dict[Key, float]]:
        """Like `measure`, for a histogram that also has cells that only the data can name.

        Such a cell comes back only if its noisy count clears a threshold. It is tried at all only
        from five patients up, so delta pays for the chance that one of exactly five clears it.
        """
        if not self._searches_left:
            raise RuntimeError("delta is spent")
        self._searches_left -= 1
        self._pay(purpose, f"{_GAUSSIAN}, threshold", rho, self._delta_each)
        keys = sorted(key for key, count in found.items() if count >= MIN_PATIENTS)
        counts = np.concatenate([known, np.array([found[key] for key in keys], np.int64)])
        noisy, least = noise.with_noise(counts, sigma_for(rho)), self.threshold(rho)
        tried = zip(keys, noisy[len(known) :].tolist(), strict=True)
        return noisy[: len(known)], {key: count for key, count in tried if count >= least}

    def threshold(self, rho: float) -> int:
        # The discrete Gaussian reaches m + 1 no more often than the continuous one passes m.
        tail = -NormalDist(0, sigma_for(rho)).inv_cdf(self._delta_each)
        return MIN_PATIENTS + 1 + math.ceil(tail)

    def choose(self, scores: Integers, rho: float, purpose: str) -> int:
        """The place of a high score. One patient moves no score by more than 1."""
        self._pay(purpose, "exponential", rho)
        return noise.noisy_best(scores, sigma_for(rho))

    def vote(self, votes: Integers, rho: float, purpose: str) -> int:
        """Like `choose` where a patient can only raise scores, which halves the noise."""
        self._pay(purpose, "exponential", rho)
        return noise.noisy_best(votes, sigma_for(rho) / 2)

    def pay_for_descent(self, rate: float, steps: int, purpose: str) -> float:
        """Spends what is left on DP-SGD, and gives the noise as a multiple of the clipping norm.

        Each step must take each patient with the chance `rate`, independently.
        """
        from opacus.accountants.analysis.rdp import compute_rdp

        order = self._allowance.order

        def price(multiplier: float) -> float:
            # Opacus's series for a fractional order can stop early. A higher order loses no less.
            whole = float(math.ceil(order))
            with np.errstate(all="ignore"):
                loss = compute_rdp(q=rate, noise_multiplier=multiplier, steps=steps, orders=whole)
            # Its sum overflows at high orders. The loss of taking every patient is a bound too.
            return float(np.fmin(np.max(loss) / order, 0.5 * steps / multiplier**2))

        # Taking every patient each time would need this much noise, so it is enough.
        high = sigma_for(self.remaining / steps)
        low = high * rate / 2
        while high > 1.01 * low:
            middle = math.sqrt(low * high)
            low, high = (low, middle) if price(middle) <= self.remaining else (middle, high)
        self._pay(purpose, "DP-SGD", price(high), uses=steps)
        return high

    def _pay(
        self, purpose: str, mechanism: str, rho: float, delta: float = 0.0, uses: int = 1
    ) -> None:
        if not 0 < rho <= self.remaining + self._allowance.rho * (1 - _HEADROOM) / 2:
            raise RuntimeError("the budget is spent")
        old = self._entries.get(purpose, Entry(purpose, mechanism))
        totals = old.uses + uses, old.rho + rho, old.delta + delta
        self._entries[purpose] = Entry(purpose, mechanism, *totals)
