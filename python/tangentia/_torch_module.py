"""Checks and copies a user's PyTorch module."""

import copy
from collections.abc import Iterable
from typing import Any

import torch
from torch import nn

EVAL = "call model.eval() first, and train it in that mode too"


def private_copy(module: Any) -> Any:
    # Pruning and weight norm leave computed tensors on a module, which deepcopy refuses.
    computed = {
        id(value): value.detach().clone()
        for part in module.modules()
        for value in vars(part).values()
        if isinstance(value, torch.Tensor) and not value.is_leaf
    }
    own = copy.deepcopy(module, computed)
    for theirs, ours in zip(module.parameters(), own.parameters(), strict=True):
        ours.grad = None
        for hook in (theirs._backward_hooks or {}).values():
            ours.register_hook(hook)
    return own


def check_supported(module: Any) -> None:
    for name, part in module.named_modules():
        title = f"{type(part).__name__} {name!r}"
        if isinstance(part, nn.modules.batchnorm._BatchNorm) and part.training:
            raise ValueError(f"{title} couples the points in training mode; {EVAL}")
        if isinstance(part, nn.modules.dropout._DropoutNd) and part.training and part.p > 0:
            raise ValueError(f"{title} is random in training mode; {EVAL}")
    for name, values in module.named_parameters():
        if getattr(values, "_post_accumulate_grad_hooks", None):
            raise ValueError(f"{name} has a hook that acts after its gradient is summed; remove it")
        if values.requires_grad and (nn.parameter.is_lazy(values) or values.is_complex()):
            raise ValueError(f"{name} has no real values; run a lazy model once before this")
        if values.requires_grad and values.element_size() < 4:
            raise ValueError(f"{name} has too few digits for a kernel; call model.float() first")
    if not trained_of(module):
        raise ValueError("the model has no parameter that requires a gradient")


def trained_of(module: Any) -> dict[str, Any]:
    return {name: values for name, values in module.named_parameters() if values.requires_grad}


def description_of(module: Any, trained: Iterable[Any]) -> str:
    count = sum(values.numel() for values in trained)
    return f"your PyTorch {type(module).__name__}, with {count:,} trained weights"
