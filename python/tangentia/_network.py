"""The description of a network."""

from collections.abc import Sequence
from typing import Any

from . import _core
from ._arrays import Array


class Network:
    """One description, from which both the kernel and the trainable network are made.

    `net` is "ntk" (the default), "two-layer", "standard", "pytorch" or "siren". The other settings
    are the command line's, and None leaves a preset's default. `depth` counts hidden layers.
    `freeze` lists layers from 1, with -1 for the readout.
    """

    def __init__(
        self,
        net: str | None = None,
        *,
        depth: int | None = None,
        width: int | None = None,
        weight_std: float | None = None,
        bias_std: float | None = None,
        bias: str | None = None,
        activation: str | None = None,
        leak: float | None = None,
        omega: float | None = None,
        residual: bool | None = None,
        freeze: Sequence[int] | None = None,
        fourier_scale: float | None = None,
        fourier_features: int | None = None,
        positional: int | None = None,
        output_scale: float | None = None,
        start: str | None = None,
        seed: int | None = None,
    ) -> None:
        self._settings = {
            name: value for name, value in locals().items() if name != "self" and value is not None
        }
        self._core = _core.from_settings(self._settings, "")

    def replace(self, **settings: Any) -> "Network":
        """The same network with some settings changed."""
        return Network(**(self._settings | settings))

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
        return net._core
    if net is None and not purpose:
        return _DEFAULT._core
    if net is None or isinstance(net, str):
        return _core.from_settings({"net": net}, purpose)
    raise TypeError(f"net must be a tangentia.Network, not {type(net).__name__}; see from_torch")
