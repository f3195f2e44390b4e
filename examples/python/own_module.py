"""Forecasts a module of your own, with images as they are, and then trains it to compare."""

import torch
from torch import nn

import tangentia


class SmallCnn(nn.Module):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__()
        self.convolution = nn.Conv2d(1, 8, 3)
        self.norm = nn.LayerNorm(8 * 36)
        self.readout = nn.Linear(8 * 36, 1)

    def forward(self, images: torch.Tensor) -> torch.Tensor:
        features = nn.functional.silu(self.convolution(images)).flatten(1)
        return self.readout(self.norm(features))


torch.manual_seed(0)
x = torch.randn(100, 1, 8, 8)
y = x[:, 0, :4].mean(dim=(1, 2)).abs()[:, None] * 4
model = SmallCnn()

result = tangentia.forecast(x, y, net=tangentia.from_torch(model))
assert result.real is not None
print(f"forecast {result.real.steps_to_tolerance} steps")

optimizer = torch.optim.SGD(model.parameters(), lr=result.learning_rate)
steps = 0
while (model(x) - y).norm() > 0.05 * y.norm() and steps < 10_000:
    optimizer.zero_grad()
    nn.MSELoss()(model(x), y).backward()
    optimizer.step()
    steps += 1
print(f"trained  {steps} steps")
