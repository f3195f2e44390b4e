"""Balances the terms of a DeepXDE model, under its PyTorch back end."""

from typing import Any

import deepxde
import torch

from ._balance import Balancer

__all__ = ["Balancing"]


class Balancing(deepxde.callbacks.Callback):  # type: ignore[misc]
    """A callback for `model.train`, which renews the terms' `weights` at one step in `every`.

    In each step they take the place of the model's `loss_weights`, except that a 0 stays. The
    losses that DeepXDE reports keep the model's own, so that early stopping can compare them.
    """

    def __init__(self, every: int = 25) -> None:
        super().__init__()
        if deepxde.backend.backend_name != "pytorch":
            raise ValueError("this needs DeepXDE's PyTorch back end; set DDE_BACKEND=pytorch")
        self.balancer = Balancer(every)
        self.weights: list[float] = []

    def on_epoch_begin(self) -> None:
        model = self.model
        if self.balancer.is_due():
            self._renew()
        own = model.train_step, model.loss_weights

        # DeepXDE calls no callback between a step and its record of the losses.
        def weighted_step(*batch: Any) -> None:
            model.loss_weights = self.weights
            try:
                own[0](*batch)
            finally:
                model.train_step, model.loss_weights = own

        model.train_step = weighted_step

    def _renew(self) -> None:
        model = self.model
        residuals = self._residuals()
        given = [1] * len(residuals) if model.loss_weights is None else model.loss_weights
        used = {str(i): values for i, values in enumerate(residuals) if given[i] != 0}
        self.balancer.renew(used, [*model.net.parameters(), *model.external_trainable_variables])
        self.weights = [self.balancer.weights.get(str(i), 0) for i in range(len(residuals))]

    def _residuals(self) -> list[Any]:
        """DeepXDE's own losses, with a loss function that keeps each residual."""
        model, state = self.model, self.model.train_state

        def tensor(values: Any) -> Any:
            return None if values is None else torch.as_tensor(values)

        def variable(values: Any) -> Any:
            return tensor(values).requires_grad_()

        x = state.X_train
        inputs = tuple(map(variable, x)) if isinstance(x, tuple) else variable(x)
        model.net.auxiliary_vars = tensor(state.train_aux_vars)
        model.net.train()
        found = model.data.losses_train(
            tensor(state.y_train),
            model.net(inputs),
            lambda target, values: values - target,
            inputs,
            model,
            aux=[model.net] if deepxde.config.autodiff == "forward" else None,
        )
        deepxde.grad.clear()
        return found if isinstance(found, list) else [found]
