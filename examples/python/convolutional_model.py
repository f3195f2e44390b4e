"""Forecasts any model, here a small CNN, from products with its tangent Gram matrix."""

from typing import Any

import torch
from torch import nn

import tangentia

torch.manual_seed(0)
x = torch.randn(40, 1, 8, 8, dtype=torch.float64)
y = x[:, 0, :4].mean(dim=(1, 2))[:, None] * 4
model = nn.Sequential(nn.Conv2d(1, 64, 3), nn.ReLU(), nn.Flatten(), nn.Linear(64 * 36, 1)).double()
parameters = {name: values.detach() for name, values in model.named_parameters()}


def outputs(own: dict[str, Any]) -> Any:
    return torch.func.functional_call(model, own, x)


initial, pull_back = torch.func.vjp(outputs, parameters)


def gram_times(vector: Any) -> Any:
    """J Jᵀ v, without forming the Jacobian J."""
    direction = pull_back(torch.from_numpy(vector).reshape(initial.shape))
    return torch.func.jvp(outputs, (parameters,), direction)[1]


result = tangentia.forecast_operator(gram_times, y, initial_outputs=initial, loss="mse")
print(f"forecast {result.steps_to_tolerance} steps")

optimizer = torch.optim.SGD(model.parameters(), lr=result.learning_rate)
steps = 0
while (model(x) - y).norm() > 0.05 * y.norm() and steps < 10_000:
    optimizer.zero_grad()
    nn.MSELoss()(model(x), y).backward()
    optimizer.step()
    steps += 1
print(f"trained  {steps} steps")
