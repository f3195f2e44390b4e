"""Convolutional kernels, against the plain recursion on whole tensors and real networks."""

import itertools
import pickle

import numpy as np
import pytest

import tangentia
from tangentia.sklearn import TangentClassifier

RANDOM = np.random.default_rng(0)
IMAGES = RANDOM.normal(size=(37, 4, 5))
Y = np.sin(IMAGES[:, 1:3].mean(axis=(1, 2)))
POOLINGS = ("flatten", "average")


def relu_means(first, second, covariance):
    size = np.sqrt(first * second)
    angle = np.arccos(np.clip(covariance / size, -1, 1))
    slopes = (np.pi - angle) / (2 * np.pi)
    return size * np.sin(angle) / (2 * np.pi) + slopes * covariance, slopes


def erf_means(first, second, covariance):
    size = (1 + 2 * first) * (1 + 2 * second)
    return 2 / np.pi * np.arcsin(2 * covariance / size**0.5), 4 / np.pi / np.sqrt(
        size - 4 * covariance**2
    )


def plain_entry(a, b, side, pooling, means, depth=3):
    """The NNGP and the NTK of two images, by tensors with an entry for each pair of pixels."""
    height, width, channels = a.shape
    rows = side if height > 1 else 1

    def convolved(pairs):
        padded = np.pad(pairs, [((rows - 1) // 2, rows // 2), ((side - 1) // 2, side // 2)] * 2)
        taps = itertools.product(range(rows), range(side))
        shifted = [padded[i:, j:, i:, j:][:height, :width, :height, :width] for i, j in taps]
        return 2 * np.mean(shifted, axis=0)

    first, second, both = (np.inner(u, v) / channels for u, v in ((a, a), (b, b), (a, b)))
    tangent = np.zeros_like(both)
    for _ in range(depth):
        first, second, both = (convolved(one) + 0.01 for one in (first, second, both))
        p, q = np.einsum("ijij->ij", first), np.einsum("ijij->ij", second)
        values, slopes = means(p[:, :, None, None], q, both)
        tangent, both = slopes * (both + convolved(tangent)), values
        first = means(p[:, :, None, None], p, first)[0]
        second = means(q[:, :, None, None], q, second)[0]
    read = np.mean if pooling == "average" else lambda t: np.einsum("ijij", t) / (height * width)
    return 2 * read(both) + 0.01, 2 * read(both + tangent) + 0.01


@pytest.mark.parametrize("pooling", POOLINGS)
@pytest.mark.parametrize(
    ("shape", "side", "activation"),
    [
        ((5, 7), 3, "relu"),
        ((4, 3, 3), 2, "relu"),
        ((3, 2), 7, "relu"),
        ((9,), 3, "relu"),
        ((1, 6, 2), 4, "relu"),
        ((3, 4, 2), 3, "erf"),
    ],
)
def test_entries_are_the_plain_recursions(shape, side, activation, pooling):
    x, other = (RANDOM.normal(size=(count, *shape)) for count in (2, 19))
    whole = (1, *shape, 1) if len(shape) == 1 else (*shape, 1)[:3]
    means = {"relu": relu_means, "erf": erf_means}[activation]
    expected = np.array(
        [
            [plain_entry(a.reshape(whole), b.reshape(whole), side, pooling, means) for b in other]
            for a in x
        ]
    )
    net = tangentia.Network("conv", depth=3, filter=side, pooling=pooling, activation=activation)
    for i, kind in enumerate(("nngp", "ntk")):
        for precision, error in (("float64", 1e-12), ("float32", 1e-5)):
            found = tangentia.kernel(x, other, net=net, kernel=kind, precision=precision)
            assert found == pytest.approx(expected[..., i], abs=error * expected.max())


@pytest.mark.parametrize("activation", ["relu", "leaky-relu", "gelu", "sine", "tanh", "silu"])
def test_one_pixel_is_the_dense_network_even_for_equal_and_opposite_points(activation):
    x = RANDOM.normal(size=(4, 3))
    x = np.vstack([x, x[:1], -x[:1], 0 * x[:1]])
    settings = {"depth": 3, "activation": activation, "residual": True, "freeze": [2]}
    for bias in (0, 0.3):
        net = tangentia.Network("conv", filter=1, shape=[1, 1, 3], bias_std=bias, **settings)
        expected = tangentia.kernel(x, net=tangentia.Network(bias_std=bias, **settings))
        assert tangentia.kernel(x, net=net) == pytest.approx(expected, abs=1e-11)


def test_a_blank_background_keeps_its_digits():
    """With one tap, the average is that of the dense kernel over all pairs of pixels."""
    x = np.where(RANDOM.random((3, 4, 4)) < 0.7, -0.8, RANDOM.random((3, 4, 4)))
    dense = tangentia.kernel(x.reshape(-1, 1)).reshape(3, 16, 3, 16).mean(axis=(1, 3))
    net = tangentia.Network("conv", filter=1, pooling="average")
    assert tangentia.kernel(x, net=net) == pytest.approx(dense, 1e-12)
    assert tangentia.kernel(x, net=net, precision="float32") == pytest.approx(dense, 1e-5)


@pytest.mark.parametrize(
    "settings",
    [{"pooling": "average", "residual": True}, {"pooling": "flatten", "filter": 2}],
)
def test_the_kernel_is_the_mean_over_wide_pytorch_networks(settings):
    x = RANDOM.normal(size=(3, 3, 4, 2))
    net = tangentia.Network("conv", depth=3, width=96, **settings)
    modules = (net.replace(seed=seed).to_torch(x.shape[1:]) for seed in range(24))
    drawn = np.array([tangentia.kernel(x, net=tangentia.from_torch(one)) for one in modules])
    error = drawn.std(axis=0) / len(drawn) ** 0.5
    expected = tangentia.kernel(x, net=net)
    assert error.max() < 0.05 * expected.max()
    assert (np.abs(drawn.mean(axis=0) - expected) < 4 * error).all()


@pytest.mark.parametrize("pooling", POOLINGS)
def test_each_analysis_is_that_of_the_matrix(pooling):
    net = tangentia.Network("conv", pooling=pooling)
    x, test, y, test_y = IMAGES[:30], IMAGES[30:], Y[:30], Y[30:]
    for options in ({}, {"normalize": True}):
        gram = tangentia.kernel(x, net=net, **options)
        cross = tangentia.kernel(test, x, net=net, **options)
        assert gram[:9] == pytest.approx(tangentia.kernel(x[:9].copy(), x, net=net, **options))
        expected = cross @ np.linalg.solve(gram + 0.01 * np.eye(30), y)
        for limit in (0, 100):
            found = tangentia.predict(
                x, y, test, net=net, ridge=0.01, dense_limit=limit, accuracy=1e-8, **options
            )
            assert found.predictions == pytest.approx(expected, abs=1e-6)
    assert np.diag(gram) == pytest.approx(1)

    gram, cross = tangentia.kernel(x, net=net), tangentia.kernel(test, x, net=net)
    values = np.linalg.eigvalsh(gram / 30)[:-4:-1]
    assert tangentia.spectrum(x, net=net, top=3).eigenvalues == pytest.approx(values)
    found = tangentia.forecast(x, y, net=net, test_x=test, test_y=test_y, at=[200])
    left = np.linalg.matrix_power(np.eye(30) - found.learning_rate * gram / 30, 200) @ y
    tested = cross @ np.linalg.solve(gram, y - left) - test_y
    size = np.linalg.norm
    assert found.curve["residual"] == pytest.approx(size(left) / size(y), abs=1e-3)
    assert found.test_curve["residual"] == pytest.approx(size(tested) / size(test_y), abs=1e-3)
    assert found.real is None
    assert "infinitely wide" in found.summary()

    tuned = tangentia.tune(x, y, test, test_y, {"filter": [1, 3]}, net=net)
    own = next(one for one in tuned.candidates if one.settings == {"filter": 3})
    assert own.best["residual"] == pytest.approx(found.best["residual"], abs=2e-3)

    classifier = TangentClassifier(net, ridge=0.01).fit(x, y > 0)
    expected = cross @ np.linalg.solve(gram + 0.01 * np.eye(30), 2.0 * (y > 0) - 1)
    assert pickle.loads(pickle.dumps(classifier)).decision_function(test) == pytest.approx(expected)


def test_the_command_keeps_the_shape_of_a_file(command):
    np.save("x.npy", np.asfortranarray(IMAGES))
    np.save("flat.npy", IMAGES.reshape(37, -1))
    np.savez("both.npz", x=IMAGES, y=Y)
    header = bytes([0, 0, 0x0E, 3]) + np.array(IMAGES.shape, ">u4").tobytes()
    with open("x.idx", "wb") as file:
        file.write(header + IMAGES.astype(">f8").tobytes())
    expected = tangentia.kernel(IMAGES, net=tangentia.Network("conv", filter=2, pooling="average"))
    flags = ("--net=conv", "--filter=2", "--pooling=average", "--scale=none", "--out=gram.npy")
    for data in (["x.npy"], ["x.idx"], ["both.npz"], ["flat.npy", "--shape=4,5"]):
        assert "images of 4 x 5" in command.run("kernel", *data, *flags).stdout
        assert (np.load("gram.npy") == expected).all()


@pytest.mark.parametrize(
    ("function", "x", "settings", "options", "words"),
    [
        (tangentia.train, IMAGES, {}, {}, "to_torch"),
        (tangentia.forecast, IMAGES, {}, {"kernel": "finite"}, "to_torch"),
        (tangentia.forecast, IMAGES, {}, {"optimizer": "adam"}, "to_torch"),
        (tangentia.forecast, IMAGES, {"start": "random"}, {}, "to_torch"),
        (tangentia.forecast, IMAGES.reshape(37, -1), {"shape": [3, 7]}, {}, "does not fit"),
        (tangentia.forecast, IMAGES, {"shape": [5, 4]}, {}, "the images are 4 x 5"),
        (tangentia.forecast, IMAGES, {"fourier_scale": 1}, {}, "no encoding"),
        (tangentia.forecast, np.ones((37, 3, 8, 8)), {}, {}, "channels first"),
        (tangentia.predict, IMAGES, {}, {"test_x": IMAGES.swapaxes(1, 2)}, "shape"),
        (tangentia.forecast, IMAGES, {"pooling": "average"}, {"memory": 1e4}, "stored whole"),
    ],
)
def test_what_a_convolution_cannot_do_is_refused(function, x, settings, options, words):
    with pytest.raises(ValueError, match=words):
        function(x, Y, net=tangentia.Network("conv", **settings), **options)


def test_a_module_refuses_images_with_their_channels_first():
    import torch

    with pytest.raises(ValueError, match="channels first"):
        tangentia.Network("conv").to_torch((3, 8, 8))
    with pytest.raises(ValueError, match="channels last"):
        tangentia.Network("conv").to_torch((8, 8, 3))(torch.ones(2, 3, 8, 8))
