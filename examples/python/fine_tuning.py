"""Forecasts fine-tuning a pretrained ResNet at three rates, and checks the lowest."""

import math

import timm
import torch
from sklearn.datasets import load_digits
from torch import nn

import tangentia

torch.manual_seed(0)
digits = load_digits(n_class=2)
x = nn.functional.interpolate(torch.tensor(digits.images[:32, None] / 8 - 1).float(), 32)
x, labels = x.repeat(1, 3, 1, 1), torch.tensor(digits.target[:32])

# BatchNorm keeps its pretrained statistics, and only the last layers are trained.
model = timm.create_model("resnet18.a1_in1k", pretrained=True, num_classes=2).eval()
trained = [*model.layer4[1].conv2.parameters(), *model.fc.parameters()]
model.requires_grad_(False)
for values in trained:
    values.requires_grad_()

tuning = tangentia.tune(
    x,
    labels,
    None,
    None,
    {"learning_rate": [0.001, 0.002, 0.004]},
    net=tangentia.from_torch(model),
    loss="cross-entropy",
    target_loss=0.3,
    batch_size=16,
    momentum=0.9,
    effort=math.inf,
)
slowest = tuning.candidates[-1]
assert slowest.real is not None
print(f"forecast {slowest.real.steps_to_tolerance} steps")

optimizer = torch.optim.SGD(trained, slowest.learning_rate, momentum=0.9)
steps = 0
while nn.functional.cross_entropy(model(x), labels) > 0.3 and steps < 1000:
    for batch in torch.randperm(len(x)).split(16):
        optimizer.zero_grad()
        nn.functional.cross_entropy(model(x[batch]), labels[batch]).backward()
        optimizer.step()
        steps += 1
print(f"trained  {steps} steps")
