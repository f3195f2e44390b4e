"""Entry point of benchmarks/run."""

import os
from collections.abc import Callable
from pathlib import Path
from unittest import mock

import calibration
import conv_suites
import curve_suites
import harness
import kernel_suites
import model_suites
import optimizer_suites
import practice_suites
import python_suites
import real_suites
import scale_suites
import sphere_suites
import term_suites
import training_suites

AVX2_ONLY = {
    "XLA_FLAGS": "--xla_cpu_max_isa=AVX2",
    "ATEN_CPU_CAPABILITY": "avx2",
    "MKL_ENABLE_INSTRUCTIONS": "AVX2",
    "ONEDNN_MAX_CPU_ISA": "AVX2",
    "OPENBLAS_CORETYPE": "Haswell",
}


def headlines(folder: Path) -> None:
    """the main forecasts, kernels and steps"""
    kernel_suites.forecast(folder)
    kernel_suites.kernel(folder, kernel_suites.KERNELS[:2])
    kernel_suites.finite_kernel(folder)
    (networks := folder / "networks").mkdir()
    cases = ("circle, n = 1001, m = 4000", "circle saved as float32", "D = 3, n = 1001, m = 16000")
    training_suites.training(networks, (*cases, "5 x 256, n = 1001"), ["float32"])


def avx2(folder: Path) -> None:
    """the headlines with every library held to AVX2, and without the old JAX, which cannot be"""
    harness.FLAGS.append("--simd=avx2")
    harness.JAX_VERSIONS.remove("jax-old")
    with mock.patch.dict(os.environ, AVX2_ONLY):
        headlines(folder)
    harness.FLAGS.pop()
    harness.JAX_VERSIONS.append("jax-old")


SUITES: dict[str, Callable[[Path], None]] = {
    "agreement": kernel_suites.agreement,
    "kernel": kernel_suites.kernel,
    "finite-kernel": kernel_suites.finite_kernel,
    "forecast": kernel_suites.forecast,
    "whole-set": scale_suites.whole_set,
    "low-memory": scale_suites.low_memory,
    "whole-predict": scale_suites.whole_predict,
    "growth": scale_suites.growth,
    "sphere": sphere_suites.sphere,
    "training-agreement": training_suites.training_agreement,
    "training": training_suites.training,
    "python": python_suites.python,
    "breadth": python_suites.breadth,
    "reading": python_suites.reading,
    "classifier": python_suites.classifier,
    "headlines": headlines,
    "avx2": avx2,
    "real": real_suites.real,
    "batches": optimizer_suites.batches,
    "softmax": optimizer_suites.softmax,
    "practice": practice_suites.practice,
    "adam": optimizer_suites.adam,
    "torch-gram": model_suites.torch_gram,
    "jax-gram": model_suites.jax_gram,
    "fine-tuning": model_suites.fine_tuning,
    "conv-agreement": conv_suites.conv_agreement,
    "conv": conv_suites.conv,
    "conv-predict": conv_suites.conv_predict,
    "learning-curves": curve_suites.learning_curves,
    "sphere-curves": curve_suites.sphere_curves,
    "balancing": term_suites.balancing,
    "harder-balancing": term_suites.harder_balancing,
    "term-rates": term_suites.term_rates,
    "calibration": calibration.calibration,
    "remedies": calibration.remedies,
}


if __name__ == "__main__":
    harness.run_suites("benchmarks/run", SUITES)
