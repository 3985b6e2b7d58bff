"""Where the casts go, how constants are stored, and every kind of graph."""

import itertools
import random

import numpy as np
import onnx
from rewriting import (
    BFLOAT,
    FLOAT,
    HALF,
    RewriteTest,
    casts,
    load,
    nodes_of,
    noise,
    parse,
    weights_of,
)

X = noise(4, 4)
LARGE = noise(40, 4)


def square(body, declared="", **more):
    return parse(f"g (float[4,4] x) => (float[4,4] y) {declared} {{ {body} }}", **more)


class Casts(RewriteTest):
    def test_one_cast_serves_all_readers_and_none_parts_two_kept_nodes(self):
        model = square(
            "a = Exp(x) b = Sin(x) c = Mul(a, b) t = Transpose(c) d = Log(t) y = Add(d, a)"
        )
        self.assertEqual(casts(self.rewrite(model)), ["x", "y_fp16"])
        kept = self.rewrite(model, "c d")
        self.assertEqual(casts(kept), ["a", "b", "d", "x", "y_fp16"])
        self.assert_close(model, kept, x=X)

    def test_a_move_between_fp32_nodes_does_not_round_even_to_save_a_cast(self):
        model = parse("""g (float[4,4] x) => (float[4,16] y) {
            a = Exp(x) b = Sin(x) c = Cos(x) y = Concat<axis=1>(a, b, c, x) }""")
        (result,) = load(self.rewrite(model)).run(None, {"x": X})
        np.testing.assert_array_equal(result[:, 12:], X)

    def test_no_other_choice_of_types_for_the_moves_has_fewer_casts(self):
        for seed in range(25):
            chance = random.Random(seed)
            reads = {"a": ["x"], "b": ["x"], "c": ["x"]}
            moves = [f"m{i}" for i in range(6)]
            for name in moves:
                reads[name] = chance.sample(list(reads), 2)
            sources = {name: chance.choice(moves) for name in "def"}
            lines = [f"{name} = Sin(x)" for name in "abc"]
            lines += [f"{name} = Concat<axis=0>({', '.join(reads[name])})" for name in moves]
            lines += [f"{name} = ReduceMax({source})" for name, source in sources.items()]
            reads.update({name: [source] for name, source in sources.items()}, y=list("def"))
            # On one side only, so that no move is held in fp32 between two kept nodes.
            keep = chance.sample(chance.choice(["abc", "def"]), 2)
            text = " ".join(lines)
            model = parse(f"g (float[4,4] x) => (float[1,1] y) {{ {text} y = Sum(d, e, f) }}")

            def count(wide, reads=reads):
                return len({t for n, ts in reads.items() for t in ts if (t in wide) != (n in wide)})

            choices = itertools.product(*[((), (name,)) for name in moves])
            least = min(count({"x", *keep, *sum(choice, ())}) for choice in choices)
            self.assertEqual(len(casts(self.rewrite(model, " ".join(keep)))), least + 1, seed)

    def test_casts_of_the_file_are_merged_or_retargeted_but_keep_their_effect(self):
        model = square("""a = Cast<to=1>(x) n = Cast<to=7>(a) r = Cast<to=1>(n) l = CastLike(n, x)
            s = Add(r, l) h = Cast<to=10>(s) w = Cast<to=1>(h) p = Mul(w, s) y = Cast<to=1>(p)""")
        converted = self.rewrite(model)
        self.assertEqual(casts(converted), ["n", "n", "x", "y_fp16"])
        self.assert_close(model, converted, 0, x=X * 3 - np.float32(1e-4))
        self.assert_close(model, self.rewrite(model, "s p"), 0, x=X * 3)

    def test_what_must_be_fp32_stays_so(self):
        text = """g (float[1,1,4,4] x) => (float[1,1,?,?] y) {
            n = Constant<value_float=4.0>() one = Constant<value_float=1.0>() r = Range(one, n, one)
            i = Constant<value_ints=[0,0,1,2]>() s = Gather(r, i) y = Resize(x, "", s) }"""
        model = parse(text)
        converted = self.rewrite(model)
        self.assertEqual(casts(converted), ["x", "y_fp16"])
        self.assert_close(model, converted, x=X[None, None])

    def test_another_vendors_operator_is_left_in_fp32(self):
        model = square("a = Exp(x) g = com.microsoft.Gelu(a) y = MatMul(g, w)", w=X)
        converted = self.rewrite(model)
        self.assertEqual(casts(converted), ["a", "g", "x", "y_fp16"])
        self.assertEqual(weights_of(converted), {"w": HALF})


class Constants(RewriteTest):
    SHARED = "g (float[4,4] x) => (float[40,4] y) { a = MatMul(w, x) y = Mul(a, w) }"

    def test_a_shared_weight_is_stored_in_the_smallest_way_that_is_right(self):
        mask = np.where(LARGE > 1, 0.1, -1e9)
        for values, stored, cast in [
            (LARGE, {"w": FLOAT}, True),
            (LARGE.astype(np.float16), {"w": HALF}, True),
            (mask, {"w": FLOAT, "w_fp16": HALF}, False),
        ]:
            converted = self.rewrite(parse(self.SHARED, w=values), "y")
            self.assertEqual((weights_of(converted), "w" in casts(converted)), (stored, cast))
        small = square("a = Mul(x, w) y = Mul(a, w)", w=[0.1])
        self.assertEqual(weights_of(self.rewrite(small, "y")), {"w": FLOAT, "w_fp16": HALF})

    def test_a_tied_embedding_is_stored_once_in_half_though_a_kept_node_follows(self):
        text = """g (int64[2] i) => (float[2,40] y) {
            e = Gather(w, i) n = Mul(e, e) t = Transpose(w) y = MatMul(n, t) }"""
        self.assertEqual(weights_of(self.rewrite(parse(text, w=LARGE), "n")), {"w": HALF})

    def test_masks_stay_finite_and_a_lone_epsilon_stays_above_zero(self):
        model = square("a = Add(x, m) y = Add(a, e)", m=[-3.4028e38, 1e9, -np.inf, 1e-12], e=1e-12)
        mask, epsilon = map(onnx.numpy_helper.to_array, self.rewrite(model).graph.initializer)
        self.assertEqual((mask.tolist(), epsilon), ([-65504, 65504, -np.inf, 0], 2**-24))
        mask = self.rewrite(model, to="bf16").graph.initializer[0]
        self.assertTrue(np.isfinite(np.float32(onnx.numpy_helper.to_array(mask)[0])))

    def test_typed_attributes(self):
        model = square("""s = Shape(x) z = ConstantOfShape(s) e = EyeLike(x)
            f = ConstantOfShape<value=float[1]{0.3}>(s)
            c = Constant<value_floats=[1.0,2.0,3.0,4.0]>()
            r = RandomUniformLike<low=1.0, high=1.0001>(x) y = Sum(x, z, e, f, c, r)""")
        converted = self.rewrite(model)
        self.assertEqual(casts(converted), ["e", "r", "x", "y_fp16"])
        self.assert_close(model, converted, x=X)

    def test_a_weight_that_callers_may_replace_stays_an_input(self):
        model = square("a = MatMul(x, w) y = Add(a, b)", w=X, b=X)
        model.graph.input.append(onnx.helper.make_tensor_value_info("b", FLOAT, [4, 4]))
        converted = self.rewrite(model)
        self.assertEqual(weights_of(converted), {"w": HALF, "b": FLOAT})
        self.assert_close(model, converted, x=X, b=X * 50)
        model.graph.input.append(onnx.helper.make_tensor_value_info("w", FLOAT, [4, 4]))
        self.assertEqual([each.name for each in self.rewrite(model).graph.input], ["x"])

    def test_a_sparse_weight(self):
        model = square("y = MatMul(x, w)")
        values = onnx.numpy_helper.from_array(np.float32([2, 3]), "w")
        places = onnx.numpy_helper.from_array(np.int64([0, 5]))
        model.graph.sparse_initializer.append(
            onnx.helper.make_sparse_tensor(values, places, [4, 4])
        )
        converted = self.rewrite(model)
        self.assertEqual(weights_of(converted), {"w": HALF})
        self.assert_close(model, converted, x=X)


class Subgraphs(RewriteTest):
    def test_branches_read_and_give_halves(self):
        model = parse("""g (float[4,4] x, bool c) => (float[4,4] y) { a = Exp(x)
            b = If(c) <then_branch = t () => (float[4,4] r) { r = Mul(a, a) },
                       else_branch = e () => (float[4,4] r) { r = Cast<to=1>(a) }>
            y = Log(b) }""")
        self.assertEqual(casts(self.rewrite(model)), ["x", "y_fp16"])
        for keep, choice in itertools.product(["", "r", "b", "a y"], [True, False]):
            self.assert_close(model, self.rewrite(model, keep), 9e-3, x=X * 2, c=np.array(choice))

    def test_a_kept_sum_is_carried_through_a_loop_unrounded(self):
        model = parse("""g (float[4] x) => (float[4] y, float[?,4] all)
            <int64 n = {3000}, bool go = {1}> {
            a = Abs(x)
            y, all = Loop(n, go, x) <body = b (int64 i, bool c, float[4] s) =>
                (bool d, float[4] t, float[4] u) { d = Identity(c) t = Add(s, a) u = Neg(a) }> }""")
        converted = self.rewrite(model, "t")
        self.assertEqual(casts(converted), ["a", "all_fp16", "x"])
        (total, _) = onnx.reference.ReferenceEvaluator(converted).run(None, {"x": X[0]})
        np.testing.assert_allclose(total, X[0] * 3001, rtol=1e-3)

    def test_scan_sequences_and_optionals(self):
        model = square(
            """a = Exp(x) z = ReduceSum<keepdims=0>(a, first)
            s, b = Scan(z, a) <num_scan_inputs=1, body = b (float[4] p, float[4] q) =>
                (float[4] t, float[4] u) { t = Add(p, q) u = Mul(p, q) }>
            e = SequenceEmpty() f = SequenceInsert(e, b) l = SplitToSequence(a)
            j = ConcatFromSequence<axis=0>(l) k = SequenceAt(f, zero)
            o = Optional(k) v = OptionalGetElement(o) y = Add(j, v)""",
            "<int64[1] first = {0}, int64 zero = {0}>",
        )
        self.assertEqual(casts(self.rewrite(model)), ["x", "y_fp16"])
        for keep in ["", "t", "a y", "u", "f"]:
            (got,) = load(self.rewrite(model, keep)).run(None, {"x": X})
            np.testing.assert_allclose(got, load(model).run(None, {"x": X})[0], rtol=4e-3)
            self.rewrite(model, keep, "bf16")

    def test_each_call_of_a_function_has_types_of_its_own(self):
        model = parse("""g (float[4,4] x) => (float[4,4] y) {
                a, same = local.outer<k=2.0>(x) b, unused = local.outer(same) y = Add(a, b) }
            <domain: "local", opset_import: ["" : 18, "local" : 1]>
            outer <k> (p) => (q, r) { q = local.inner<factor: float = @k>(p) r = Identity(p) }
            <domain: "local", opset_import: ["" : 18]>
            inner <factor: float = 5.0> (u) => (v) {
                f = Constant<value_float: float = @factor>() v = Mul(u, f) }""")
        converted = self.rewrite(model, "a/q/v")
        self.assertEqual((len(converted.functions), casts(converted)), (0, ["a", "x", "y_fp16"]))
        (got,) = load(converted).run(None, {"x": X})
        np.testing.assert_allclose(got, X * 7, rtol=2e-3)


class Files(RewriteTest):
    def test_names_become_unique_and_nodes_are_put_in_order(self):
        model = square("y = Add(x_fp16, a) x_fp16 = Exp(a) a = Sin(x) b = Cos(x)")
        for node, name in zip(model.graph.node, ["twin", "twin", "", "a"]):
            node.name = name
        converted = self.rewrite(model)
        names = [node.name for node in converted.graph.node]
        self.assertEqual(len(set(names)), len(names))
        self.assertIn(("a", "Cos"), [(node.name, node.op_type) for node in converted.graph.node])
        model.graph.node[0].name = "other"
        self.assert_close(model, converted, x=X)

    def test_stale_declarations_are_mended(self):
        declared = "<float[9] a, int64[4,4] b, float[4,4] gone, float[2] s>"
        converted = self.rewrite(
            square("a = Exp(x) b = Sin(a) s = Shape(b) y = Reshape(b, s)", declared)
        )
        types = {each.name: each.type.tensor_type.elem_type for each in converted.graph.value_info}
        self.assertEqual(types, {"a": HALF, "b": HALF})

    def test_metadata_documents_and_unknown_fields_survive(self):
        model = square("y = MatMul(x, w)", w=X)
        unknown = b"\xc2\x3e\x05later"
        parts = [
            model,
            model.graph,
            model.graph.node[0],
            model.graph.initializer[0],
            model.graph.input[0],
        ]
        for number, part in enumerate(parts):
            part.doc_string = f"text {number}"
            part.metadata_props.add(key="key", value=f"value {number}")
            part.MergeFromString(unknown)
        content = self.rewrite(model).SerializeToString()
        self.assertEqual(
            [content.count(each) for each in (b"text ", b"value ", unknown)], [5, 5, 5]
        )

    def test_external_data_is_read_and_written(self):
        model = parse(Constants.SHARED.replace("40", "400"), w=noise(400, 4))
        outside = onnx.ModelProto.FromString(model.SerializeToString())
        onnx.external_data_helper.convert_model_to_external_data(outside, location="in.data")
        for keep, data, size in [("", "out.data", 3200), ("y", "out.data", 6400), ("y", "-", 6400)]:
            self.assert_close(model, self.rewrite(outside, keep, data=data), x=X)
            self.assertEqual((self.folder / "out.data").stat().st_size, size)


class OperatorSets(RewriteTest):
    OLD = """g (float[1,2,4,4] x) => (float[?,?,?] y) {
        c = Conv(x, w) u = Upsample<scales=[1.0,1.0,2.0,2.0]>(c) k = Clip<max=2.0>(u)
        p = Pad<pads=[0,0,1,1,0,0,1,1], value=0.5>(k) s = Slice<starts=[1], ends=[9], axes=[2]>(p)
        a, b = Split<axis=3>(s) m = ReduceMean<axes=[3]>(a) q = Squeeze<axes=[3]>(m)
        d = Dropout<ratio=0.5>(q) y = Softmax(d) }"""

    def test_bf16_raises_an_old_set_and_the_result_stays_the_same(self):
        model = parse(self.OLD, 7, w=noise(2, 2, 1, 1))
        converted = self.rewrite(model, to="bf16")
        self.assertEqual(
            (converted.opset_import[0].version, weights_of(converted)), (22, {"w": BFLOAT})
        )
        every = " ".join(node.output[0] for node in model.graph.node)
        feeds = {"x": noise(1, 2, 4, 4)}
        (got,) = load(self.rewrite(model, every, "bf16")).run(None, feeds)
        np.testing.assert_allclose(got, load(model).run(None, feeds)[0], rtol=1e-2)

    def test_a_set_that_has_bf16_for_its_products_stays(self):
        converted = self.rewrite(square("a = MatMul(x, w) y = Cos(a)", opset=13, w=X), to="bf16")
        self.assertEqual((converted.opset_import[0].version, casts(converted)), (13, ["a", "x"]))
        self.assertEqual([node.op_type for node in nodes_of(converted.graph)][-1], "Cos")
