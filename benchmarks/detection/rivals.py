"""Detectors behind one interface. The column-wise ones are tuned to a false-alarm rate."""

import copy
from collections.abc import Iterable, Sequence
from typing import Protocol, Self

import numpy as np
from scipy.special import xlogy
from scipy.stats import chi2

from benchmarks.detection.watch import Watch
from bndrift.networks.inference import joints
from bndrift.networks.network import Network

_ADWIN_DELTAS = (0.1, 0.02, 0.002, 0.0002, 0.00002)


class Rival(Protocol):
    def blame(self, codes: np.ndarray) -> list[str]:
        """Take a batch, and give the nodes that it opens an alarm at, strongest first."""

    def fork(self) -> Self: ...


class Bndrift(Watch):
    def blame(self, codes: np.ndarray) -> list[str]:
        return [opening.test.node for opening in self.send(codes).openings]


class ChiSquare:
    """The G test of each column against its true marginal, over the last few batches."""

    def __init__(self, network: Network, windows: Sequence[int]) -> None:
        self._names = [node.name for node in network.nodes]
        self._marginals = _marginals(network)
        self._sizes = np.array([len(marginal) for marginal in self._marginals])
        self._starts = self._sizes.cumsum() - self._sizes
        self._windows, self._recent = np.array(windows), []
        self.threshold = np.inf

    def tune(self, quiet: Iterable[np.ndarray], rate: float) -> Self:
        """Take the lowest threshold that the quiet batches rise past no more often than `rate`."""
        trial = self.fork()
        peaks = np.array([trial._surprise(codes).max() for codes in quiet])
        for threshold in np.sort(peaks)[::-1]:
            above = peaks > threshold
            if (above[1:] & ~above[:-1]).sum() > rate * len(peaks):
                break
            self.threshold = threshold
        return self

    def blame(self, codes: np.ndarray) -> list[str]:
        surprise = self._surprise(codes)
        return [self._names[i] for i in np.argsort(-surprise) if surprise[i] > self.threshold]

    def fork(self) -> Self:
        return copy.copy(self)

    def _surprise(self, codes: np.ndarray) -> np.ndarray:
        """Minus the logarithm of each column's smallest p-value."""
        counts = np.bincount((codes + self._starts[:, None]).ravel(), minlength=self._sizes.sum())
        self._recent = [counts, *self._recent][: self._windows.max()]
        windows = self._windows[self._windows <= len(self._recent)]
        seen = np.cumsum(self._recent, axis=0)[windows - 1]
        expected = np.outer(windows * codes.shape[1], np.concatenate(self._marginals))
        terms = 2 * xlogy(seen, seen / np.maximum(expected, 1e-9))
        g = np.add.reduceat(terms, self._starts, axis=1)
        return -np.log(np.maximum(chi2.sf(g, self._sizes - 1), 1e-300)).min(axis=0)


class Adwin:
    """river's ADWIN on each column, fed case by case with whether it has its likeliest state."""

    def __init__(self, network: Network, delta: float) -> None:
        from river.drift import ADWIN

        self._likeliest = np.array([[marginal.argmax()] for marginal in _marginals(network)])
        self._detectors = {node.name: ADWIN(delta) for node in network.nodes}

    @classmethod
    def tuned(cls, network: Network, quiet: Sequence[np.ndarray], rate: float) -> Self:
        """With the largest δ that keeps to `rate` on the quiet batches."""
        for delta in _ADWIN_DELTAS:
            trial, allowed = cls(network, delta), rate * len(quiet)
            for codes in quiet:
                if (allowed := allowed - bool(trial.blame(codes))) < 0:
                    break
            else:
                break
        return cls(network, delta)

    def blame(self, codes: np.ndarray) -> list[str]:
        first_alarm = {}
        columns = (codes == self._likeliest).astype(float).tolist()
        for (name, detector), column in zip(self._detectors.items(), columns, strict=True):
            for case, value in enumerate(column):
                detector.update(value)
                if detector.drift_detected:
                    first_alarm.setdefault(name, case)
        return sorted(first_alarm, key=first_alarm.get)

    def fork(self) -> Self:
        return copy.deepcopy(self)


def _marginals(network: Network) -> list[np.ndarray]:
    return [joint.probabilities for joint in joints(network, [(n.name,) for n in network.nodes])]
