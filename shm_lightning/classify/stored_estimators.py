"""Loading scikit-learn's models. Their compiled code trusts every index and size in them.

skops executes no code, but vouches for no array, so a damaged one would read outside its memory.
"""

from typing import Any

import numpy as np
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

_LEAF = -1


def load_estimator(content: bytes, kind: Any, features: int, classes: int) -> Any:
    """Raises a `ValueError` unless it is a sound estimator of that kind and those sizes."""
    from skops import io  # slow to import

    fitted = io.loads(content, trusted=["sklearn.tree._tree.Tree"])
    if not (
        type(fitted) is kind
        and fitted.n_features_in_ == features
        and np.array_equal(fitted.classes_, np.arange(classes))
        and _CHECKS[kind](fitted, features, classes)
    ):
        raise ValueError(f"its {kind.__name__} has indices or sizes that do not fit")
    return fitted


def _sound_tree(fitted: Any, features: int, classes: int) -> bool:
    """Children come after their parents, so that every walk ends at a leaf."""
    tree = fitted.tree_
    if not (0 < tree.node_count <= tree.capacity and tree.value.shape[1:] == (1, classes)):
        return False
    forks = np.flatnonzero(tree.children_left != _LEAF)
    children = np.array([tree.children_left[forks], tree.children_right[forks]])
    return bool(
        np.all((forks < children) & (children < tree.node_count))
        and np.isin(tree.feature[forks], np.arange(features)).all()
    )


def _sound_machine(fitted: Any, features: int, classes: int) -> bool:
    vectors, counts = len(fitted.support_), fitted._n_support
    return bool(
        (fitted._impl, fitted._sparse) == ("c_svc", False)
        and fitted.kernel in ("rbf", "linear", "poly", "sigmoid")
        and (counts.shape, counts.sum(), counts.min() >= 0) == ((classes,), vectors, True)
        and fitted.support_vectors_.shape == (vectors, features)
        and fitted._dual_coef_.shape == (classes - 1, vectors)
        and fitted._intercept_.shape == (classes * (classes - 1) // 2,)
        and fitted._probA.shape == fitted._probB.shape == (0,)
    )


def _sound_neighbours(fitted: Any, features: int, classes: int) -> bool:
    return bool(
        fitted._fit_X.shape == (fitted.n_samples_fit_, features)
        and fitted._y.shape == (fitted.n_samples_fit_,)
        and np.isin(fitted._y, np.arange(classes)).all()
    )


_CHECKS = {
    DecisionTreeClassifier: _sound_tree,
    SVC: _sound_machine,
    KNeighborsClassifier: _sound_neighbours,
}
