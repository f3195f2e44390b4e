"""Forecasts the training of a PyTorch model, and then trains it to compare."""

import torch
from torch import nn

import tangentia

torch.manual_seed(0)
x = torch.randn(200, 5)
y = torch.sin(x[:, :1]) + 0.3 * x[:, 1:2] * x[:, 2:3]
model = nn.Sequential(nn.Linear(5, 64), nn.ReLU(), nn.Linear(64, 64), nn.ReLU(), nn.Linear(64, 1))

result = tangentia.forecast(x, y, net=tangentia.from_torch(model), at=[3000], tolerance=0)
assert result.real is not None
print(f"forecast {result.real.curve['residual'][0]:.4f}")

optimizer = torch.optim.SGD(model.parameters(), lr=result.learning_rate)
for _ in range(3000):
    optimizer.zero_grad()
    nn.MSELoss()(model(x), y).backward()
    optimizer.step()
print(f"trained  {(model(x) - y).norm().item() / y.norm().item():.4f}")
