"""Forecasts the training of a PyTorch model, and then trains it to compare."""

import torch
from torch import nn

import tangentia

torch.manual_seed(0)
x = torch.randn(200, 5)
y = torch.sin(x[:, :1]) + 0.3 * x[:, 1:2] * x[:, 2:3]
model = nn.Sequential(nn.Linear(5, 4096), nn.ReLU(), nn.Linear(4096, 1))

result = tangentia.forecast(x, y, net=tangentia.from_torch(model), at=[300], steps=300)
print(f"forecast {result.curve['residual'][0]:.4f}, trusted for {result.trusted_steps} steps")

optimizer = torch.optim.SGD(model.parameters(), lr=result.learning_rate)
for _ in range(300):
    optimizer.zero_grad()
    nn.MSELoss()(model(x), y).backward()
    optimizer.step()
print(f"trained  {(model(x) - y).norm().item() / y.norm().item():.4f}")
