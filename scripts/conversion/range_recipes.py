"""Small networks whose values test the range and the precision of fp16."""

from __future__ import annotations

import numpy as np
from numpy.random import Generator

from conversion.network import Sample
from conversion.recipe import Recipe, Sampler, normal


def with_outliers(size: float) -> Sampler:
    def sample(dice: Generator, number: int) -> Sample:
        x = dice.normal(size=(8, 64))
        x[:, 5] = dice.uniform(0.9 * size, size, 8)
        return {"x": x}

    return sample


def louder_when_held_out(dice: Generator, number: int) -> Sample:
    return {"x": dice.normal(0, 1 if number < 4 else 3, (8, 32))}


def left_padded(dice: Generator, number: int) -> Sample:
    """A padding token may see no token at all."""
    seen = np.tril(np.ones((12, 12), bool))
    seen[:, : 1 + number % 4] = False
    return {"x": dice.normal(size=(12, 32)), "seen": seen}


def with_silence(dice: Generator, number: int) -> Sample:
    return {"x": dice.normal(size=(8, 32)) * np.array([1, 1, 1, 1, 1e-2, 1e-5, 0, 0])[:, None]}


RECIPES = {
    "positions": Recipe(
        """(float[T, 16] x, float[16, 16] W, float[16] rates, float[16, 16] V) => (float[T, 16] y)
        <int64 zero = {0}, int64 one = {1}, int64[1] last = {1}> {
            h = MatMul(x, W)
            shape = Shape(h)
            length = Gather(shape, zero)
            steps = Range(zero, length, one)
            position = Cast<to = 1>(steps)
            column = Unsqueeze(position, last)
            angle = Mul(column, rates)
            cosine = Cos(angle)
            turned = Mul(h, cosine)
            y = MatMul(turned, V)
        }""",
        lambda dice, number: {"x": dice.normal(size=(2500 + 50 * number, 16))},
        breaks=True,
    ),
    "pixel_count": Recipe(
        """(float[H, W, 4] x, float[4, 4] M) => (float[1, 1, 4] y) <int64[2] axes = {0, 1}> {
            h = MatMul(x, M)
            positive = Abs(h)
            total = ReduceSum(positive, axes)
            size = Size(h)
            count = Cast<to = 1>(size)
            y = Div(total, count)
        }""",
        normal(130, 140, 4),
        breaks=True,
    ),
    "computed_index": Recipe(
        """(float[N, 8] x, float[8, 8] W) => (float[K, 8] y)
        <int64 zero = {0}, int64 step = {7}, float shrink = {0.75}> {
            h = MatMul(x, W)
            shape = Shape(h)
            rows = Gather(shape, zero)
            wanted = Range(zero, rows, step)
            real = Cast<to = 1>(wanted)
            scaled = Mul(real, shrink)
            index = Cast<to = 7>(scaled)
            y = Gather(h, index)
        }""",
        normal(4000, 8),
        breaks=True,
    ),
    "boxes_and_scores": Recipe(
        """(float[64, 16] x, float[16, 4] B, float[16, 3] C) => (float[7, 64] y)
        <float side = {640}, float offset = {900}> {
            box = MatMul(x, B)
            unit = Sigmoid(box)
            pixels = Mul(unit, side)
            logit = MatMul(x, C)
            raised = Add(logit, offset)
            lowered = Sub(raised, offset)
            scores = Sigmoid(lowered)
            joined = Concat<axis = 1>(pixels, scores)
            y = Transpose<perm = [1, 0]>(joined)
        }""",
        normal(64, 16),
        breaks=True,
    ),
    "close_logits": Recipe(
        """(float[2, 20, 16] x, float[16, 12] W) => (float[2, 20, 12] y) <float bias = {120}> {
            h = MatMul(x, W)
            y = Add(h, bias)
        }""",
        normal(2, 20, 16),
        breaks=True,
        gains={"W": 0.02},
    ),
    "rare_ties": Recipe(
        "(float[2000, 16] x, float[16, 10] W) => (float[2000, 10] y) { y = MatMul(x, W) }",
        normal(2000, 16),
    ),
    "cube_before_tanh": Recipe(
        """(float[8, 64] x, float[64, 64] W) => (float[8, 64] y)
        <float three = {3}, float c = {0.044715}, float d = {0.7978846}, float one = {1}> {
            cube = Pow(x, three)
            small = Mul(cube, c)
            sum = Add(x, small)
            inner = Mul(sum, d)
            tanh = Tanh(inner)
            gate = Add(tanh, one)
            gelu = Mul(x, gate)
            y = MatMul(gelu, W)
        }""",
        with_outliers(90),
    ),
    "layer_norm": Recipe(
        """(float[8, 64] x, float[64] scale, float[64, 64] W) => (float[8, 64] y) {
            normed = LayerNormalization<stash_type = 1>(x, scale)
            y = MatMul(normed, W)
        }""",
        with_outliers(400),
        gains={"scale": 8},
    ),
    "difference_of_squares": Recipe(
        """(float[512, 16] x, float[16, 16] W, float[16, 8] V) => (float[512, 8] y)
        <int64[1] rows = {0}, float bias = {2}, float share = {0.001953125}> {
            projected = MatMul(x, W)
            h = Add(projected, bias)
            sum = ReduceSum(h, rows)
            mean = Mul(sum, share)
            square = Mul(h, h)
            square_sum = ReduceSum(square, rows)
            mean_square = Mul(square_sum, share)
            square_mean = Mul(mean, mean)
            variance = Sub(mean_square, square_mean)
            deviation = Sqrt(variance)
            centred = Sub(h, mean)
            normed = Div(centred, deviation)
            y = MatMul(normed, V)
        }""",
        normal(512, 16, deviation=0.6),
        breaks=True,
    ),
    "near_the_limit": Recipe(
        """(float[8, 32] x, float[32, 64] W, float[64, 32] V, float[32] scale, float[32, 8] U)
        => (float[8, 8] y) {
            h = MatMul(x, W)
            positive = Relu(h)
            large = MatMul(positive, V)
            normed = LayerNormalization(large, scale)
            y = MatMul(normed, U)
        }""",
        louder_when_held_out,
        breaks=True,
        gains={"W": 100, "V": 180, "scale": 6},
    ),
    "mask_of_lowest_float": Recipe(
        """(float[12, 32] x, bool[12, 12] seen, float[32, 32] Q, float[32, 32] V)
        => (float[12, 32] y) <float zero = {0}, float lowest = {-3.4e38}> {
            query = MatMul(x, Q)
            key = Transpose(x)
            scores = MatMul(query, key)
            mask = Where(seen, zero, lowest)
            masked = Add(scores, mask)
            weights = Softmax<axis = -1>(masked)
            value = MatMul(x, V)
            y = MatMul(weights, value)
        }""",
        left_padded,
        breaks=True,
        gains={"Q": 0.2},
    ),
    "tiny_epsilon": Recipe(
        """(float[8, 32] x, float[32, 32] W) => (float[8, 32] y)
        <float epsilon = {1e-12}, int64[1] last = {1}> {
            square = Mul(x, x)
            total = ReduceSum(square, last)
            safe = Add(total, epsilon)
            length = Sqrt(safe)
            unit = Div(x, length)
            y = MatMul(unit, W)
        }""",
        with_silence,
        breaks=True,
    ),
    "tiny_weights": Recipe(
        """(float[8, 32] x, float[32, 32] W, float[32, 32] V) => (float[8, 32] y)
        <float gain = {5000}> {
            faint = MatMul(x, W)
            louder = Mul(faint, gain)
            loud = Mul(louder, gain)
            y = MatMul(loud, V)
        }""",
        normal(8, 32),
        breaks=True,
        gains={"W": 2e-7},
    ),
    "raw_input": Recipe(
        """(float[8, 32] x, float[32, 8] W) => (float[8, 8] y)
        <float mean = {101325}, float deviation = {800}> {
            centred = Sub(x, mean)
            scaled = Div(centred, deviation)
            y = MatMul(scaled, W)
        }""",
        normal(8, 32, mean=101325, deviation=800),
        breaks=True,
    ),
    "plain_exponential": Recipe(
        """(float[8, 32] x, float[32, 16] W) => (float[8, 16] y)
        <float bias = {12}, int64[1] last = {1}> {
            h = MatMul(x, W)
            logits = Add(h, bias)
            powers = Exp(logits)
            total = ReduceSum(powers, last)
            y = Div(powers, total)
        }""",
        normal(8, 32),
        breaks=True,
    ),
    "mean_of_an_image": Recipe(
        """(float[1, 96, 96, 3] x, float[3, 8] W, float[8, 4] V) => (float[1, 4] y) {
            h = MatMul(x, W)
            positive = Abs(h)
            mean = ReduceMean<axes = [1, 2], keepdims = 0>(positive)
            y = MatMul(mean, V)
        }""",
        normal(1, 96, 96, 3),
        breaks=True,
    ),
    "large_variance": Recipe(
        """(float[1, 3, 16, 16] x, float[4, 3, 3, 3] W, float[4] scale, float[4] bias,
            float[4] mean, float[4, 4, 3, 3] V) => (float[1, 4, 12, 12] y)
        <float[4] variance = {90000, 250000, 160000, 120000}> {
            h = Conv(x, W)
            normed = BatchNormalization(h, scale, bias, mean, variance)
            y = Conv(normed, V)
        }""",
        normal(1, 3, 16, 16, deviation=100),
        breaks=True,
        gains={"W": 4},
    ),
}
