"""The description of a network."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from . import _core
from ._arrays import Array
from ._tables import takes


class Network:
    """One description, from which both the kernel and the trainable network are made."""

    @takes("network")
    def __init__(self, net: str | None = None, **settings: Any) -> None:
        """`net` is "ntk" (the default), "two-layer", "standard", "pytorch", "siren" or "conv".

        In `freeze`, -1 is the readout.
        """
        given: dict[str, Any] = {"net": net} | settings
        self._settings = {name: value for name, value in given.items() if value is not None}
        self._core = _core.from_settings(given, "")

    def replace(self, **settings: Any) -> "Network":
        """The same network with some settings changed."""
        return Network(**(self._settings | settings))

    def to_torch(self, inputs: int | Sequence[int], outputs: int = 1, dtype: Any = None) -> Any:
        """The nn.Module with the seed's weights.

        Under MSELoss, torch.optim.SGD trains it as `train` does with loss="mse".
        `inputs` is their number, or the shape of one point, as the module then takes it.
        """
        from ._torch_layers import module_from

        layout = _core.layout(self._core, np.ravel(inputs).tolist(), outputs)
        return module_from(layout, np.ndim(inputs) > 0, dtype)

    def __repr__(self) -> str:
        return f"<Network {self._core.description}>"

    def __getstate__(self) -> dict[str, Any]:
        return {"format_version": 1, "settings": self._settings}

    def __setstate__(self, state: dict[str, Any]) -> None:
        Network.__init__(self, **state["settings"])


class GivenNetwork(Network):
    """Linear layers with real weights: each is (weights, bias, and whether either is trained)."""

    def __init__(
        self, layers: list[tuple[Array, Array | None, bool, bool]], activation: str, leak: float
    ) -> None:
        self._settings = {"layers": layers, "activation": activation, "leak": leak}
        self._core = _core.from_layers(layers, activation, leak)

    def replace(self, **settings: Any) -> Network:
        raise TypeError("a network with given weights has no settings to change")

    def __setstate__(self, state: dict[str, Any]) -> None:
        GivenNetwork.__init__(self, **state["settings"])


_DEFAULT = Network()


def core_of(net: Network | str | None, purpose: str = "") -> _core.Net:
    """`purpose` names a command that has a default network of its own."""
    if isinstance(net, Network):
        if not hasattr(net, "_settings"):
            raise TypeError("this takes only fully connected networks, not any model of your own")
        return net._core
    if net is None and not purpose:
        return _DEFAULT._core
    if net is None or isinstance(net, str):
        return _core.from_settings({"net": net}, purpose)
    raise TypeError(f"net must be a tangentia.Network, not {type(net).__name__}; see from_torch")
