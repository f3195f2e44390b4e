"""Estimators and kernels for scikit-learn."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from . import _core
from ._analysis import kernel
from ._arrays import Array, as_matrix, plain, point_shape
from ._data import as_targets
from ._network import Network, core_of
from ._progress import call

__all__ = ["Kernel", "TangentClassifier", "TangentRegressor"]


@dataclass(frozen=True)
class Kernel:
    """A network's kernel as a function of two sets of points, as in SVC(kernel=Kernel())."""

    net: Network | str | None = None
    kernel: str | None = None
    normalize: bool = False

    def __call__(self, x: ArrayLike, other: ArrayLike) -> Array:
        return kernel(
            x,
            None if other is x else other,
            net=self.net,
            kernel=self.kernel,
            normalize=self.normalize,
        )


class _Estimator(BaseEstimator):  # type: ignore[misc]
    def __init__(
        self,
        net: Network | str | None = None,
        *,
        kernel: str | None = None,
        normalize: bool = False,
        ridge: float | None = None,
        early_stopping: bool = False,
        steps: int | None = None,
        threads: int | None = None,
    ) -> None:
        self.net = net
        self.kernel = kernel
        self.normalize = normalize
        self.ridge = ridge
        self.early_stopping = early_stopping
        self.steps = steps
        self.threads = threads

    def _validated(self, *data: Any, **options: Any) -> Any:
        takes_images = getattr(self.net, "_settings", {"net": self.net}).get("net") == "conv"
        return validate_data(self, *data, allow_nd=takes_images, **options)

    def _options(self) -> dict[str, Any]:
        return {
            "kernel": self.kernel,
            "normalize": self.normalize,
            "threads": self.threads,
            "progress": False,
        }

    def _fit(self, x: Array, y: Array, weights: ArrayLike | None, intercept: bool) -> None:
        counts = None if weights is None else plain(weights)
        if counts is not None and counts.shape not in ((), (len(x),)):
            raise ValueError("sample_weight must have one value for each point")
        fields = call(
            _core.fit,
            core_of(self.net),
            as_matrix(x),
            y,
            None if counts is None else as_matrix(np.broadcast_to(counts, len(x)), "sample_weight"),
            point_shape(x),
            ridge=self.ridge,
            steps=self.steps,
            early_stopping=self.early_stopping,
            fit_intercept=intercept,
            **self._options(),
        )
        self.x_fit_ = x
        self.dual_coef_, self.intercept_ = fields["coefficients"], fields["intercept"]
        self.ridge_, self.steps_ = fields["ridge"], fields["steps"]

    def __getstate__(self) -> dict[str, Any]:
        return {**super().__getstate__(), "format_version": 2}

    def __setstate__(self, state: dict[str, Any]) -> None:
        # Version 1 did not name itself, and had no intercept.
        if state.pop("format_version", 1) == 1 and "dual_coef_" in state:
            state["intercept_"] = np.zeros(state["dual_coef_"].shape[1])
        super().__setstate__(state)

    def _outputs(self, x: ArrayLike) -> Array:
        check_is_fitted(self)
        points = self._validated(x, reset=False)
        outputs: Array = (
            call(
                _core.predict_fitted,
                core_of(self.net),
                as_matrix(self.x_fit_),
                self.dual_coef_,
                as_matrix(points),
                point_shape(self.x_fit_, points),
                **self._options(),
            )
            + self.intercept_
        )
        return outputs


class TangentRegressor(RegressorMixin, _Estimator):  # type: ignore[misc]
    """What a wide network learns, with a ridge, or with `early_stopping` after some steps.

    The `ridge` or the `steps` are chosen by leave-one-out if they are not given, and are then in
    `ridge_` and `steps_`. The target's mean is the `intercept_`. Scale the features first.
    """

    def fit(
        self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None
    ) -> "TangentRegressor":
        points, target = self._validated(X, y, multi_output=True, y_numeric=True, copy=True)
        self.one_output_ = target.ndim == 1
        self._fit(points, as_matrix(target, "y"), sample_weight, intercept=True)
        return self

    def predict(self, X: ArrayLike) -> Array:
        outputs = self._outputs(X)
        return outputs[:, 0] if self.one_output_ else outputs

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags


class TangentClassifier(ClassifierMixin, _Estimator):  # type: ignore[misc]
    """The same fit of one-hot classes, without an intercept. It predicts the largest output's."""

    def fit(
        self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None
    ) -> "TangentClassifier":
        points, labels = self._validated(X, y, copy=True)
        check_classification_targets(labels)
        target, _, _ = as_targets(labels, None, True)
        self.classes_ = np.unique(labels)
        self._fit(points, target, sample_weight, intercept=False)
        return self

    def decision_function(self, X: ArrayLike) -> Array:
        outputs = self._outputs(X)
        return outputs[:, 1] - outputs[:, 0] if len(self.classes_) == 2 else outputs

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        chosen = self._outputs(X).argmax(axis=1)
        labels: NDArray[Any] = self.classes_[chosen]
        return labels
