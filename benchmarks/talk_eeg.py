"""For talk.py: how well a generator keeps the course of EEG segments over time."""

import time

import numpy as np

from manikin.encoding.variables import EncodedRows, Variable
from manikin.generators.registry import make_generator

LAGS, BINS = 20, 64


def autocorrelations(segments):
    """The mean over segments, at each lag from 1."""
    centred = segments - segments.mean(axis=1, keepdims=True)
    centred /= np.maximum(np.linalg.norm(centred, axis=1, keepdims=True), 1e-9)
    return np.array(
        [(centred[:, :-lag] * centred[:, lag:]).sum(1).mean() for lag in range(1, LAGS + 1)]
    )


def spectrum(segments):
    """The mean over segments of the power at each frequency, in decibels."""
    centred = (segments - segments.mean(axis=1, keepdims=True)) * np.hanning(segments.shape[1])
    return 10 * np.log10(np.abs(np.fft.rfft(centred)) ** 2 + 1).mean(axis=0)


class Blank:
    """A canvas without rules."""

    representative = True

    def __init__(self, variables, rows):
        self.symbols, self.filled = np.zeros((variables, rows), np.uint8), 0
        self.origins, self.wanted = np.arange(rows), rows

    def __len__(self):
        return self.wanted

    def allowed(self):
        return None

    def put(self, symbols):
        self.symbols[self.filled] = symbols
        self.filled += 1


def binned(segments):
    """Each sample's bin, and each bin's mean."""
    bins = np.searchsorted(np.unique(np.quantile(segments, np.arange(1, BINS) / BINS)), segments)
    return bins, np.bincount(bins.ravel(), segments.ravel()) / np.bincount(bins.ravel())


def learn_segments(method, real, steps, seed):
    """By the generator alone: a table's encoding would itself tie each sample to the one before."""
    start, (bins, means) = time.process_time(), binned(real)
    count, width = real.shape
    rows = EncodedRows([Variable(means)] * width, bins.T.astype(np.uint8), [None] * width, None)
    generator = make_generator(method, {} if method == "independent" else {"steps": steps})
    fitted, canvas = generator.fit(rows, seed), Blank(width, count)
    fitted.fill(canvas, np.random.default_rng(seed))
    facts = {"CPU seconds": round(time.process_time() - start)}
    if method != "independent":
        facts |= {"Steps": generator.budget(count)[0], "Collapsed": fitted.record.collapse or "no"}
    return {"segments": means[canvas.symbols.T]}, facts


def course(segments, holdout):
    gaps = (figure(segments) - figure(holdout) for figure in (autocorrelations, spectrum))
    lags, power = (np.sqrt(np.mean(np.square(gap))) for gap in gaps)
    return {
        "Autocorrelation at lag 1": f"{autocorrelations(segments)[0]:.3f}",
        f"Error over {LAGS} lags": f"{lags:.3f}",
        "Spectrum error, dB": f"{power:.1f}",
    }
