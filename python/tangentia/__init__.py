"""Forecasts how gradient descent will train a neural network, and checks the forecast by training.

>>> import tangentia
>>> x = tangentia.circle_grid(100)
>>> net = tangentia.Network("two-layer", bias="none")
>>> tangentia.forecast(x, x[:, 0], net=net, learning_rate=0.1).steps_to_tolerance
239

Keywords have the names and the defaults of the command line's flags, and `help` lists each
function's. The estimators are in `tangentia.sklearn`.
"""

from . import _core
from ._analysis import bounds, kernel, spectrum, sphere_spectrum
from ._arrays import circle_grid, harmonics, scale, sphere_points
from ._balance import Balancer, balance
from ._forecast import forecast, forecast_operator, forecast_sphere, predict, tune
from ._jax import from_jax
from ._learning_curve import learning_curve, learning_curve_sphere
from ._network import Network
from ._operator import Operator
from ._results import (
    Balance,
    Bounds,
    Candidate,
    Figure,
    Forecast,
    LearningCurve,
    Prediction,
    RealForecast,
    Spectrum,
    SphereSpectrum,
    Sweep,
    Training,
    Tuning,
)
from ._torch import from_torch
from ._training import experiments, reproduce, sweep, train

__version__ = _core.version

__all__ = [
    "Balance",
    "Balancer",
    "Bounds",
    "Candidate",
    "Figure",
    "Forecast",
    "LearningCurve",
    "Network",
    "Operator",
    "Prediction",
    "RealForecast",
    "Spectrum",
    "SphereSpectrum",
    "Sweep",
    "Training",
    "Tuning",
    "balance",
    "bounds",
    "circle_grid",
    "experiments",
    "forecast",
    "forecast_operator",
    "forecast_sphere",
    "from_jax",
    "from_torch",
    "harmonics",
    "kernel",
    "learning_curve",
    "learning_curve_sphere",
    "predict",
    "reproduce",
    "scale",
    "spectrum",
    "sphere_points",
    "sphere_spectrum",
    "sweep",
    "train",
    "tune",
]
