"""Fine-tunes ResNet-18 in a plain PyTorch loop, and forecasts the same with Tangentia."""

import copy
import json
import math
import sys
import time
from typing import Any

import numpy as np
import timm
import torch
from torch.nn import functional

import tangentia

MOMENTUM = 0.9
TARGET_LOSS = 0.1
MOST_STEPS = 2000
LAYERS = {
    "last block": ("layer4", "fc"),
    "last two blocks": ("layer3", "layer4", "fc"),
    "all": ("",),
}


def problem(job: dict[str, Any]) -> tuple[Any, Any, Any]:
    grey = torch.tensor(np.load(job["x"]), dtype=torch.float32)[:, None]
    x = functional.interpolate((grey - grey.mean()) / grey.std(), 64, mode="bilinear")
    labels = torch.tensor(np.load(job["y"]))
    torch.manual_seed(0)
    model = timm.create_model(
        "resnet18.a1_in1k", pretrained=True, num_classes=int(labels.max()) + 1
    )
    for name, values in model.named_parameters():
        values.requires_grad_(name.startswith(LAYERS[job["layers"]]))
    return model.eval(), x.repeat(1, 3, 1, 1), labels


def trained(start: Any, x: Any, labels: Any, rate: float, size: int) -> dict[str, Any]:
    """The seconds are those of the steps alone, without the checks of the whole loss."""
    model = copy.deepcopy(start)
    optimizer = torch.optim.SGD(
        [one for one in model.parameters() if one.requires_grad], rate, MOMENTUM
    )

    def whole_loss() -> float:
        with torch.no_grad():
            return float(functional.cross_entropy(model(x), labels))

    steps, seconds, checked = 0, 0.0, (0, whole_loss())
    while steps < MOST_STEPS and math.isfinite(checked[1]):
        for batch in torch.randperm(len(x)).split(size):
            begun = time.perf_counter()
            optimizer.zero_grad()
            functional.cross_entropy(model(x[batch]), labels[batch]).backward()
            optimizer.step()
            seconds += time.perf_counter() - begun
            steps += 1
            # Checks are closer together as the loss nears its target, and are interpolated.
            if steps >= checked[0] * min(max(checked[1] / TARGET_LOSS, 1.2) ** 0.5, 2) + 1:
                if (loss := whole_loss()) <= TARGET_LOSS:
                    way = np.log(checked[1] / TARGET_LOSS) / np.log(checked[1] / loss)
                    reached = checked[0] + way * (steps - checked[0])
                    return {"steps": reached, "seconds": seconds * reached / steps}
                checked = steps, loss
    return {"steps": None, "seconds": seconds}


def main(job: dict[str, Any]) -> dict[str, Any]:
    """One sweep, and for each of its settings the other answers and the truth."""
    model, x, labels = problem(job)
    options: dict[str, Any] = {"momentum": MOMENTUM, "steps": MOST_STEPS}
    options |= {"loss": "cross-entropy", "target_loss": TARGET_LOSS}
    lists = {"learning_rate": job["rates"], "batch_size": job["sizes"]}
    begun = time.perf_counter()
    net = tangentia.from_torch(model)
    sweep = tangentia.tune(x, labels, None, None, lists, net=net, effort=math.inf, **options)
    seconds = time.perf_counter() - begun
    runs = []
    for one in sweep.candidates:
        rate, size = one.settings["learning_rate"], one.settings["batch_size"]
        run = {"rate": rate, "size": size, "kernel": one.steps_to_tolerance}
        run |= {"real": one.real.steps_to_tolerance, "method": one.real.method}
        runs.append(
            run | {"real seconds": one.real.seconds} | trained(model, x, labels, rate, size)
        )
    return {"seconds": seconds, "runs": runs}


if __name__ == "__main__":
    print(json.dumps(main(json.loads(sys.argv[1]))))
