"""A building's matrices from its strain and kinetic energy, in numpy and torch alike.

Both energies are sums of squares, ½ Σ w (b·x)², in which each weight w is a product of powers of
the parameters. So the derivatives by the parameters' logarithms need no code for each kind.
"""

from typing import Any, NamedTuple

import numpy as np

from shm_lightning.arrays import Array

GROUND = "ground"  # in rows of inertia: the motion that the ground's own, along x and y, carries


class Terms(NamedTuple):
    """Like terms of an energy, such as every storey's drift.

    Attributes:
        rows: b by the name of the freedoms, each (term, freedom). Names left out are zero.
        powers: By parameter. Term i takes value i of each, and starts again after the last.
        sign: -1 for terms that are taken away.
    """

    rows: dict[str, Array]
    powers: dict[str, float]
    sign: float = 1.0


class Matrices(NamedTuple):
    """Of M ü + C u̇ + K u = L g, or their derivatives.

    Attributes:
        stiffness: K, (..., freedom, freedom), N/m.
        mass: M, likewise, kg.
        ground_load: L for the ground's acceleration g along x and y, (..., freedom, 2), kg.
    """

    stiffness: Any
    mass: Any
    ground_load: Any


class Energy(NamedTuple):
    """All the terms, stacked. The `massless` freedoms follow the others statically (Guyan).

    Attributes:
        strains: (spring, freedom).
        massless_strains: (spring, massless freedom).
        spring_powers: (spring, parameter).
        velocities: (inertia, freedom).
        massless_velocities: (inertia, massless freedom).
        ground_velocities: (inertia, 2).
        inertia_powers: (inertia, parameter).
        inertia_signs: (inertia,).
    """

    strains: Any
    massless_strains: Any
    spring_powers: Any
    velocities: Any
    massless_velocities: Any
    ground_velocities: Any
    inertia_powers: Any
    inertia_signs: Any

    @classmethod
    def of(
        cls,
        springs: list[Terms],
        inertias: list[Terms],
        parameters: dict[str, int],
        freedoms: dict[str, int],
    ) -> "Energy":
        """`parameters` and `freedoms` give each name's count. Other freedoms are massless."""
        named = {name: b.shape[1] for terms in springs for name, b in terms.rows.items()}
        massless = {name: count for name, count in named.items() if name not in freedoms}

        def rows(group: list[Terms], columns: dict[str, int]) -> Array:
            return np.vstack([side_by_side(terms.rows, columns) for terms in group])

        def powers(group: list[Terms]) -> Array:
            return np.vstack([_powers(terms, parameters) for terms in group])

        return cls(
            strains=rows(springs, freedoms),
            massless_strains=rows(springs, massless),
            spring_powers=powers(springs),
            velocities=rows(inertias, freedoms),
            massless_velocities=rows(inertias, massless),
            ground_velocities=rows(inertias, {GROUND: 2}),
            inertia_powers=powers(inertias),
            inertia_signs=np.concatenate([np.full(_count(t.rows), t.sign) for t in inertias]),
        )

    def matrices(self, logs: Any, xp: Any = np) -> Matrices:
        """For the parameters' logarithms, (..., parameter). `xp` is numpy or torch."""
        springs, inertias, strains, velocities = self._condensed(logs, xp)
        momenta = velocities.mT * inertias[..., None, :]
        stiffness = strains.mT * springs[..., None, :] @ strains
        return Matrices(stiffness, momenta @ velocities, -momenta @ self.ground_velocities)

    def jacobian(self, logs: Any, chosen: Any, xp: Any = np) -> Matrices:
        """The derivatives by the `chosen` of `logs`, (parameter,), each with that axis first."""
        springs, inertias, strains, velocities = self._condensed(logs, xp)
        spring_slopes = (self.spring_powers.T[chosen] * springs)[:, None]
        inertia_slopes = (self.inertia_powers.T[chosen] * inertias)[:, None]
        momenta = velocities.T * inertia_slopes
        mass, load = momenta @ velocities, -momenta @ self.ground_velocities
        # How the massless freedoms follow moves too. K is stationary to that, and M is not.
        if self.massless_velocities.any():
            massless = self.massless_strains
            follow = xp.linalg.solve(massless.T * springs @ massless, self.massless_velocities.T)
            turned = -strains.T * spring_slopes @ (massless @ follow * inertias)
            mass = mass + turned @ velocities + (turned @ velocities).mT
            load = load - turned @ self.ground_velocities
        return Matrices(strains.T * spring_slopes @ strains, mass, load)

    def _condensed(self, logs: Any, xp: Any) -> tuple[Any, Any, Any, Any]:
        """Both kinds of weight, and both kinds of row by the freedoms with mass alone."""
        springs = xp.exp(logs @ self.spring_powers.T)
        inertias = xp.exp(logs @ self.inertia_powers.T) * self.inertia_signs
        massless = self.massless_strains
        if not massless.shape[1]:
            return springs, inertias, self.strains, self.velocities
        forces = massless.T * springs[..., None, :]
        follow = -xp.linalg.solve(forces @ massless, forces @ self.strains)
        strains = self.strains + massless @ follow
        return springs, inertias, strains, self.velocities + self.massless_velocities @ follow


def natural_modes(matrices: Matrices, xp: Any = np) -> tuple[Any, Any]:
    """K Φ = M Φ ω²: ω, (..., mode) in rad/s, rising, and Φ, (..., freedom, mode) with ΦᵀMΦ = I."""
    inverse = xp.linalg.inv(xp.linalg.cholesky(matrices.mass))
    squares, shapes = xp.linalg.eigh(inverse @ matrices.stiffness @ inverse.mT)
    return xp.sqrt(squares), inverse.mT @ shapes


def side_by_side(rows: dict[str, Array], columns: dict[str, int]) -> Array:
    """Rows by name as one matrix, with the names and counts of `columns`."""
    count = _count(rows)
    parts = [rows.get(name, np.zeros((count, width))) for name, width in columns.items()]
    return np.hstack([np.zeros((count, 0)), *parts])


def _count(rows: dict[str, Array]) -> int:
    return len(next(iter(rows.values())))


def _powers(terms: Terms, parameters: dict[str, int]) -> Array:
    term = np.arange(_count(terms.rows))
    by_name = {
        name: power * np.eye(parameters[name])[term % parameters[name]]
        for name, power in terms.powers.items()
    }
    return side_by_side(by_name, parameters)
