"""Times the Gram matrix of a PyTorch model, by Tangentia or by one of its peers."""

import json
import resource
import sys
import time
from collections.abc import Callable
from typing import Any

import numpy as np
import timm
import torch
from torch import nn


def problem(name: str) -> tuple[Any, Any]:
    torch.manual_seed(0)
    if name == "resnet":
        model = timm.create_model("resnet18.a1_in1k", pretrained=True, num_classes=2)
        return model.eval(), torch.randn(48, 3, 64, 64)
    model = nn.Sequential(
        *(nn.Conv2d(1, 16, 3, padding=1), nn.ReLU(), nn.MaxPool2d(2)),
        *(nn.Conv2d(16, 32, 3, padding=1), nn.ReLU(), nn.MaxPool2d(2)),
        *(nn.Flatten(), nn.Linear(32 * 49, 128), nn.ReLU(), nn.Linear(128, 10)),
    )
    return model, torch.randn(200, 1, 28, 28)


def by_tangentia(model: Any, x: Any) -> Any:
    import tangentia

    return tangentia.kernel(x, net=tangentia.from_torch(model))


def by_func(model: Any, x: Any) -> Any:
    def outputs(weights: Any, point: Any) -> Any:
        return torch.func.functional_call(model, weights, point[None])[0]

    weights = {name: values.detach() for name, values in model.named_parameters()}
    parts = torch.func.vmap(torch.func.jacrev(outputs), (None, 0))(weights, x)
    return sum((rows := part.flatten(0, 1).flatten(1)) @ rows.T for part in parts.values())


def by_nngeometry(model: Any, x: Any) -> Any:
    from nngeometry.gram import GramMatrix

    loader = torch.utils.data.DataLoader(torch.utils.data.TensorDataset(x), batch_size=len(x))
    gram = GramMatrix(model, loader).to_torch().permute(1, 0, 3, 2)
    return gram.flatten(2).flatten(0, 1)


WAYS: dict[str, Callable[[Any, Any], Any]] = {
    "tangentia": by_tangentia,
    "torch.func": by_func,
    "nngeometry": by_nngeometry,
}


def main(job: dict[str, Any]) -> dict[str, Any]:
    model, x = problem(job["model"])
    times = []
    for _ in range(job["repeats"]):
        start = time.perf_counter()
        gram = WAYS[job["way"]](model, x)
        times.append(time.perf_counter() - start)
    np.save(job["out"], gram.detach() if torch.is_tensor(gram) else gram)
    return {
        "seconds": min(times),
        "bytes": 1024 * resource.getrusage(resource.RUSAGE_SELF).ru_maxrss,
    }


if __name__ == "__main__":
    print(json.dumps(main(json.loads(sys.argv[1]))))
