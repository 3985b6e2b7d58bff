"""Small networks that test a converter on functions, subgraphs, types and kinds of file."""

from __future__ import annotations

import numpy as np
from numpy.random import Generator

from conversion.network import Sample
from conversion.recipe import Recipe, normal

# Its squares overflow where x is in the hundreds.
NORMALISE = """
    mean = ReduceMean<axes = [-1]>(h)
    centred = Sub(h, mean)
    square = Mul(centred, centred)
    variance = ReduceMean<axes = [-1]>(square)
    deviation = Sqrt(variance)
    normed = Div(centred, deviation)
"""
LOUD = normal(8, 32, deviation=200)
TWO_LAYERS = "(float[8, 32] x, float[32, 32] W, float[32, 8] V) => (float[8, 8] y)"


def either_branch(dice: Generator, number: int) -> Sample:
    return {**LOUD(dice, number), "flag": np.array(number % 2 == 0)}


def pairs_of_boxes(dice: Generator, number: int) -> Sample:
    """Each box has a near twin, and an area beyond fp16's range."""
    corners = np.repeat(np.arange(4) * 500.0, 2)[:, None] + np.array([0, 0, 400, 400])
    return {
        "x": dice.normal(corners, 3)[None],
        "scores": dice.permutation(np.linspace(0.2, 0.9, 8))[None, None],
    }


RECIPES = {
    "function": Recipe(
        TWO_LAYERS
        + """{
            first = local.Block(x, W)
            y = local.Block(first, V)
        }
        <domain: "local", opset_import: ["": 17]> Block(a, weight) => (normed) {
            h = MatMul(a, weight)"""
        + NORMALISE
        + "}",
        LOUD,
        breaks=True,
    ),
    "new_ir_version": Recipe(
        TWO_LAYERS + "{ h = MatMul(x, W)" + NORMALISE + "y = MatMul(normed, V) }",
        LOUD,
        breaks=True,
        ir_version=14,
    ),
    "nameless_nodes": Recipe(
        TWO_LAYERS + "{ h = MatMul(x, W)" + NORMALISE + "y = MatMul(normed, V) }",
        LOUD,
        breaks=True,
        has_names=False,
    ),
    "external_weights": Recipe(
        TWO_LAYERS + "{ h = MatMul(x, W) positive = Relu(h) y = MatMul(positive, V) }",
        normal(8, 32),
        is_external=True,
    ),
    "partly_half": Recipe(
        """(float[8, 32] x, float16[32, 32] W, float[32, 8] V) => (float[8, 8] y) {
            narrow = Cast<to = 10>(x)
            product = MatMul(narrow, W)
            h = Cast<to = 1>(product)"""
        + NORMALISE
        + "y = MatMul(normed, V) }",
        LOUD,
        breaks=True,
    ),
    "branches": Recipe(
        """(float[8, 32] x, bool flag, float[32, 32] W, float[32, 8] V) => (float[8, 8] y) {
            h = MatMul(x, W)
            y = If(flag) <
                else_branch = plain () => (float[8, 8] direct) { direct = MatMul(h, V) },
                then_branch = normalised () => (float[8, 8] scaled) {"""
        + NORMALISE
        + "scaled = MatMul(normed, V) }> }",
        either_branch,
        breaks=True,
    ),
    "loop_of_small_steps": Recipe(
        """(float[4, 16] x, float[16, 16] W) => (float[4, 16] y)
        <int64 steps = {150}, bool always = {1}> {
            y = Loop(steps, always, x) <
                body = step (int64 i, bool more, float[4, 16] state)
                => (bool again, float[4, 16] next) {
                    again = Identity(more)
                    change = MatMul(state, W)
                    next = Add(state, change)
                }>
        }""",
        normal(4, 16),
        breaks=True,
        gains={"W": 2e-4},
    ),
    "box_suppression": Recipe(
        """(float[1, 8, 4] x, float[1, 1, 8] scores) => (int64[K, 3] y)
        <float[4, 4] W = {1.5, 0, 0, 0, 0, 1.5, 0, 0, 0, 0, 1.5, 0, 0, 0, 0, 1.5},
         int64[1] most = {8}, float[1] overlap = {0.5}> {
            boxes = MatMul(x, W)
            y = NonMaxSuppression(boxes, scores, most, overlap)
        }""",
        pairs_of_boxes,
        breaks=True,
    ),
    "shared_scales": Recipe(
        """(float[1, 3, 6, 6] x, float[4, 3, 3, 3] W, float[4, 4, 3, 3] V) => (float[1, 4, 6, 6] y)
        <float[4] scales = {1, 1, 2, 2}> {
            h = Conv(x, W)
            weighted = Mul(h, scales)
            larger = Resize<mode = "nearest">(weighted, , scales)
            y = Conv(larger, V)
        }""",
        normal(1, 3, 6, 6),
    ),
    "typed_attributes": Recipe(
        """(float[8, 32] x, float[32, 32] W, float[32, 8] V) => (float[8, 32] h, float[8, 8] y) {
            h = MatMul(x, W)
            shape = Shape(h)
            zeros = ConstantOfShape(shape)
            quarters = ConstantOfShape<value = float[1] {0.25}>(shape)
            gain = Constant<value_float = 1.5>()
            identity = EyeLike<dtype = 1>(h)
            same = Cast<to = 1>(h)
            scaled = Mul(same, gain)
            sum = Sum(scaled, zeros, quarters, identity)
            y = MatMul(sum, V)
        }""",
        normal(8, 32),
    ),
    "sequences": Recipe(
        TWO_LAYERS
        + """{
            h = MatMul(x, W)
            rows = SplitToSequence(h)
            joined = ConcatFromSequence<axis = 0>(rows)
            y = MatMul(joined, V)
        }""",
        normal(8, 32),
    ),
    "sequence_first": Recipe(
        """(float[T, 1, 32] x, float[32, 32] W) => (float[1, T, T] y) {
            h = MatMul(x, W)
            query = Transpose<perm = [1, 0, 2]>(h)
            key = Transpose<perm = [1, 2, 0]>(x)
            y = MatMul(query, key)
        }""",
        lambda dice, number: {"x": dice.normal(size=(5 + number, 1, 32))},
    ),
    # ONNX defines the first operator of each of these two by a function.
    "mean_variance": Recipe(
        """(float[2, 4, 8, 8] x, float[8, 8] W) => (float[2, 4, 8, 8] y) {
            normed = MeanVarianceNormalization<axes = [0, 2, 3]>(x)
            y = MatMul(normed, W)
        }""",
        normal(2, 4, 8, 8, mean=120, deviation=70),
        breaks=True,
    ),
    "causal_convolution": Recipe(
        """(float[1, 8, 16] x, float[8, 1, 4] K, float[16, 16] W) => (float[1, 8, 16] y) {
            h, state = CausalConvWithState(x, K)
            y = MatMul(h, W)
        }""",
        normal(1, 8, 16),
        opset=27,
        ir_version=14,
    ),
}
