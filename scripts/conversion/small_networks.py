"""Builds a small network from its recipe, with four samples to convert on and eight others."""

from __future__ import annotations

import math
from pathlib import Path

import numpy as np
import onnx
from onnx import numpy_helper

from conversion import range_recipes, structure_recipes
from conversion.network import Network
from conversion.recipe import Recipe

RECIPES: dict[str, Recipe] = {**range_recipes.RECIPES, **structure_recipes.RECIPES}


def name_nodes(nodes: list[onnx.NodeProto]) -> None:
    for node in nodes:
        node.name = f"{node.op_type}_{node.output[0]}"
        for attribute in node.attribute:
            name_nodes(attribute.g.node)


def build(name: str, parent: Path) -> Network:
    recipe, dice = RECIPES[name], np.random.default_rng(1)
    domains = f'"": {recipe.opset}' + (', "local": 1' if "local." in recipe.graph else "")
    header = f"<ir_version: {recipe.ir_version}, opset_import: [{domains}]> {name} "
    model = onnx.parser.parse_model(header + recipe.graph)
    samples = [
        {
            key: array.astype(np.float32) if array.dtype.kind == "f" else array
            for key, array in recipe.sample(dice, number).items()
        }
        for number in range(12)
    ]
    for weight in [value for value in model.graph.input if value.name not in samples[0]]:
        shape = [dimension.dim_value for dimension in weight.type.tensor_type.shape.dim]
        fan_in = math.prod(shape[1:]) if len(shape) > 2 else shape[0]
        values = dice.normal(0, recipe.gains.get(weight.name, 1) / math.sqrt(fan_in), shape)
        dtype = onnx.helper.tensor_dtype_to_np_dtype(weight.type.tensor_type.elem_type)
        model.graph.initializer.append(numpy_helper.from_array(values.astype(dtype), weight.name))
        model.graph.input.remove(weight)
    if recipe.has_names:
        for body in (model.graph, *model.functions):
            name_nodes(body.node)

    network = Network(parent / name)
    network.write_samples(samples)
    onnx.save(model, network.file, save_as_external_data=recipe.is_external, location="weights")
    return network
