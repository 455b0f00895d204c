"""Which few of many possible causes made a change: Bayesian variable selection in a linear model.

    y = Σ_(c in S) θ_c a_c + e,    θ_c ~ N(mean_c, spread_c²),    e ~ N(0, Σ)

Σ holds the errors and the small nuisances. A set S has its causes' odds as its prior, and the
likely sets are found by adding one cause at a time (Madigan and Raftery's Occam's window, 1994).
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import linalg, special

from shm_lightning.arrays import Array

_KEPT, _EXTENDED = 200, 40  # sets of one size
_WINDOW = 12.0  # log odds below the best set's, past which a set is dropped


class Cause(NamedTuple):
    """One thing that may have changed.

    Attributes:
        kind: What, such as `storey` or `soil`.
        place: Where, from 1; 0 for the whole building. One kind has one cause at a place at most.
        signature: a, the change that a size of 1 makes, (feature,).
        mean: Of its size θ.
        spread: Likewise.
        odds: That it is there, before the records speak.
        company: Each other such cause that is there adds this many times `odds` (Pólya's urn).
    """

    kind: str
    place: int
    signature: Array
    mean: float
    spread: float
    odds: float
    company: float = 0.0


class Explanation(NamedTuple):
    """A set of causes, by number, with its log evidence and the posterior of their sizes."""

    causes: tuple[int, ...]
    evidence: float
    mean: Array
    covariance: Array


class Selection:
    """The likely explanations of `change`, (feature,), whose errors have `covariance`."""

    def __init__(self, change: Array, covariance: Array, causes: Sequence[Cause]) -> None:
        self.causes, self.change = causes, change
        self.signatures = np.array([cause.signature for cause in causes]).T
        self.factor = linalg.cho_factor(covariance)
        weighted = linalg.cho_solve(self.factor, self.signatures)
        self.information, self.score = self.signatures.T @ weighted, change @ weighted
        self.means, spreads, odds = np.array([(c.mean, c.spread, c.odds) for c in causes]).T
        self.variances, self.log_odds = spreads**2, np.log(odds)
        self.company = np.array([cause.company for cause in causes])
        self.groups = np.unique([f"{c.kind} {c.place}" for c in causes], return_inverse=True)[1]
        self.explanations = self._search(self.evidence_for(np.zeros_like(change)))
        self.best = max(self.explanations, key=lambda explanation: explanation.evidence)
        self.evidence = float(special.logsumexp([e.evidence for e in self.explanations]))

    def evidence_for(self, explained: Array) -> float:
        """The log-likelihood, if `explained` is all that the large causes did."""
        left = self.change - explained
        misfit = left @ linalg.cho_solve(self.factor, left) / 2
        return float(-misfit - np.log(self.factor[0].diagonal()).sum())

    @property
    def explained(self) -> Array:
        """Σ θ a for the best explanation."""
        return self.signatures[:, list(self.best.causes)] @ self.best.mean

    def residual(self) -> Array:
        """Σ⁻¹ times what that leaves. A nuisance's own covariance times this is its part."""
        return linalg.cho_solve(self.factor, self.change - self.explained)

    def nuisance(self, signature: Array, spread: float) -> tuple[float, float]:
        """The size and standard error of one that Σ holds with this deviation; by the best set."""
        weighted = spread**2 * linalg.cho_solve(self.factor, signature)
        shared = weighted @ self.signatures[:, list(self.best.causes)]
        variance = spread**2 * (1 - signature @ weighted) + shared @ self.best.covariance @ shared
        return float(spread**2 * signature @ self.residual()), float(abs(variance)) ** 0.5

    def if_present(self, cause: int) -> tuple[float, float]:
        """A cause's size and standard error with no prior, beside the best explanation's others."""
        others = [c for c in self.best.causes if self.groups[c] != self.groups[cause]]
        sets = np.array([others], dtype=int)
        score, information = self._left_over(sets, *self._sizes(sets))
        return score[0, cause] / information[0, cause], information[0, cause] ** -0.5

    def _search(self, nothing: float) -> list[Explanation]:
        sets, evidence = np.zeros((1, 0), int), np.array([nothing])
        found, best = list[Explanation](), nothing
        while len(sets):
            means, covariances = self._sizes(sets)
            found += map(Explanation, map(tuple, sets.tolist()), evidence, means, covariances)
            top = slice(_EXTENDED)
            extended = evidence[top, None] + self._gains(sets[top], means[top], covariances[top])
            best = max(best, extended.max())
            larger: dict[tuple[int, ...], float] = {}
            for flat in np.argsort(-extended, axis=None)[: 2 * _KEPT].tolist():
                row, cause = divmod(flat, len(self.causes))
                if extended[row, cause] < best - _WINDOW or len(larger) == _KEPT:
                    break
                larger[tuple(sorted([*sets[row].tolist(), cause]))] = extended[row, cause]
            sets, evidence = np.array(list(larger), dtype=int), np.array(list(larger.values()))
        return [one for one in found if one.evidence >= best - _WINDOW]

    def _sizes(self, sets: Array) -> tuple[Array, Array]:
        """The posterior mean, (set, cause), and covariance, (set, cause, cause), of θ."""
        precision = self.information[sets[:, :, None], sets[:, None]]
        precision = precision + np.eye(sets.shape[1]) / self.variances[sets][:, None]
        covariance = np.linalg.inv(precision)
        weighted = self.score[sets] + self.means[sets] / self.variances[sets]
        return np.matvec(covariance, weighted), covariance

    def _left_over(self, sets: Array, means: Array, covariances: Array) -> tuple[Array, Array]:
        """Each cause's score and information beyond each set's: (set, cause)."""
        shared = self.information[sets]
        information = self.information.diagonal() - np.sum(covariances @ shared * shared, axis=1)
        return self.score - np.vecmat(means, shared), np.maximum(information, 1e-9)

    def _gains(self, sets: Array, means: Array, covariances: Array) -> Array:
        """The log odds of each set with one more cause, over its own: (set, cause)."""
        score, information = self._left_over(sets, means, covariances)
        shrinkage, beyond = 1 + information * self.variances, score - information * self.means
        gains = (score + beyond) * self.means + beyond**2 * self.variances / shrinkage
        gains = (gains - np.log(shrinkage)) / 2 + self.log_odds
        gains += np.log1p(self.company * (self.company[sets] > 0).sum(1, keepdims=True))
        taken = (self.groups[sets][..., None] == self.groups).any(1)
        return np.where(taken, -np.inf, gains)


def draw_sizes(selections: Sequence[Selection], count: int) -> Array:
    """From the posterior over all the selections, which share their causes: (draw, cause)."""
    explanations = [one for selection in selections for one in selection.explanations]
    chances = special.softmax([one.evidence for one in explanations])
    # Evenly through the chances, which leaves no sampling error in them.
    chosen = np.searchsorted(np.cumsum(chances), (np.arange(count) + 0.5) / count)
    rng, sizes = np.random.default_rng(0), np.zeros((count, len(selections[0].causes)))
    for number, first, length in zip(
        *np.unique(chosen, return_index=True, return_counts=True), strict=True
    ):
        causes, _, mean, covariance = explanations[number]
        noise = rng.standard_normal((length, len(causes))) @ np.linalg.cholesky(covariance).T
        sizes[first : first + length, list(causes)] = mean + noise
    return sizes
