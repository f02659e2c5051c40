"""The consistency study: how well six classifiers tell the diagnosis, as generated sets grow."""

import warnings
from collections.abc import Sequence
from typing import Any

import msgspec
import numpy as np
import polars as pl

from manikin.cohort.profile import Profile
from manikin.runtime.arrays import Floats, Integers
from manikin.runtime.parallel import parallel_map
from manikin.runtime.progress import track
from manikin.runtime.randomness import derive_seed, stream
from manikin.schema.kinds import Number

TEST_SHARE = 0.2


class Trial(msgspec.Struct, frozen=True):
    """One generated set. Accuracies are by classifier."""

    rows: int
    copies: float  # the share of its test rows that are among its training rows too
    own: dict[str, float]  # on its own test rows
    fresh: dict[str, float]  # on new patients from the profile


def _classifiers(seed: int) -> dict[str, Any]:
    """With scikit-learn's own settings, since the paper gives none."""
    from sklearn.ensemble import RandomForestClassifier
    from sklearn.naive_bayes import BernoulliNB
    from sklearn.neighbors import KNeighborsClassifier
    from sklearn.neural_network import MLPClassifier
    from sklearn.svm import SVC
    from sklearn.tree import DecisionTreeClassifier

    return {
        "Random forest": RandomForestClassifier(random_state=seed),
        "SVM": SVC(),
        # A looser tolerance ends training once the loss is flat, in a third of the time.
        "Neural network": MLPClassifier(tol=0.002, n_iter_no_change=5, random_state=seed),
        "Naive Bayes": BernoulliNB(binarize=0.5),
        "Nearest neighbours": KNeighborsClassifier(),
        "Decision tree": DecisionTreeClassifier(random_state=seed),
    }


def design(frame: pl.DataFrame, profile: Profile) -> tuple[Floats, Integers]:
    """One column for each level, and numbers scaled from their limits to 0 and 1."""
    codes = {name: feature.codes(frame[name]) for name, feature in profile.features.items()}
    diagnoses, columns = codes.pop(profile.column), []
    for name, own in codes.items():
        size, measured = len(profile.features[name].texts), profile.features[name].kind
        scaled = isinstance(measured, Number)
        columns.append(own[:, None] / (size - 1) if scaled else np.eye(size)[own, size == 2 :])
    return np.hstack(columns).astype(np.float32), diagnoses


def run_trials(
    sets: Sequence[pl.DataFrame], fresh: pl.DataFrame, profile: Profile, seed: int
) -> list[Trial]:
    new_features, new_diagnoses = design(fresh, profile)

    def trial(number: int) -> Trial:
        frame = sets[number][stream(seed, "split", number).permutation(len(sets[number]))]
        features, diagnoses = design(frame, profile)
        cut = len(frame) - round(TEST_SHARE * len(frame))
        own, on_fresh = {}, {}
        for name, classifier in _classifiers(derive_seed(seed, "learn", number) % 2**32).items():
            if len(np.unique(diagnoses[:cut])) == 1:
                from sklearn.dummy import DummyClassifier

                classifier = DummyClassifier()
            classifier.fit(features[:cut], diagnoses[:cut])
            own[name] = float(classifier.score(features[cut:], diagnoses[cut:]))
            on_fresh[name] = float(classifier.score(new_features, new_diagnoses))
        copies = frame[cut:].join(frame[:cut], frame.columns, "semi")
        return Trial(len(frame), len(copies) / (len(frame) - cut), own, on_fresh)

    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="sklearn")
        return list(track(parallel_map(trial, range(len(sets))), "Classifying", len(sets)))
