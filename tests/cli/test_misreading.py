"""Whatever a reader of tables drops or assumes, it names, or else it refuses the file."""

import itertools

from arrays import OperandTest
from support import ProgramTest, messages, parse_csv

CONV = "n=1,c=4,h=9,w=9,k=4,r=3,s=3,stride={},pad={},dilation={},groups=1"
CUTLASS = "Problem,Provider,OperationKind,Operation,Disposition,"


def conv(names, cells):
    return f"n,c,h,w,k,r,s,{names}\n1,4,9,9,4,3,3,{cells}"


class Reading(ProgramTest):
    option = "--shapes"

    def read(self, text, *arguments):
        """The cases, and what was said about the file."""
        done = self.call("--dry-run", self.option, self.write("f.txt", text).name, *arguments)
        return parse_csv(done.stdout), "\n".join(messages(done))

    def assert_shapes(self, table):
        for text, *shapes in table:
            with self.subTest(text):
                self.assertEqual([case["shape"] for case in self.read(text)[0]], shapes)

    def assert_named(self, table):
        for text, words in table:
            with self.subTest(text):
                said = self.read(text)[1]
                self.assertIn(words, said) if words else self.assertEqual(said, "")

    def assert_each_refused(self, table):
        for text, line, words in table:
            with self.subTest(text):
                self.write("f.txt", text)
                self.assert_refused(("--dry-run", self.option, "f.txt"), f"f.txt:{line}:", words)


ERRORS = ("#N/A", "#DIV/0!", "#NAME?", "#WERT!", "#NV", "#N/D", "#¡VALOR!", "#ЗНАЧ!", "#####")


class Lists(Reading):
    def test_a_spreadsheet_s_error_is_no_comment(self):
        self.assert_each_refused(
            (f"m,n,k\n8,8,8\n{cell},4,2\n".replace(",", between), 3, f"'{cell}'")
            for cell in ERRORS
            for between in ",;\t "
        )
        self.assert_each_refused([("shape\n8x8x8\n#REF!", 3, "#REF!")])

    def test_skipped_lines_are_named(self):
        self.assert_named(
            [
                ("m,n,k\n#8,8,8\n1,1,1\n# 9,9,9", "looks like a row: lines 2, 4"),
                ("name,m,n,k\n# of heads,8,8,8\na,1,1,1", "looks like a row: line 2"),
                ("workload,shape\n#GEMM,8x8x8\nqr,4x4", "looks like a row: line 2"),
                ("8,x,8\nm,n,k\n1,1,1", "title or heading: line 1"),
                ("m,n,k\n1,1,1" + "\n#2,2,2" * 7, "lines 3, 4, 5, 6, 7 and 2 more"),
                ("sep=,\n# Of 3 May\n\nm,n,k\n#####\n#TODO, or not\n1,1,1", ""),
                ("m,n,k," + ",".join(f"column{i}" for i in range(200)) + "\n1,1,1", "'column199'"),
            ]
        )

    def test_a_column_without_a_heading_is_named(self):
        self.assert_named(
            [
                ("m,n,k,\n8,8,8,\n4,4,4,12", "column 4 has no heading"),
                ("m;;n;k\n8;T;8;8", "column 2 has no heading"),
                (",workload,shape\n0,gemm,8x8x8", "column 1 has no heading"),
                ("m,n,k\n8,8,8\nm,n, ,k\n4,4,2,4", "column 3 has no heading"),
                (",m,n,k,,\n,8,8,8, ,", ""),
            ]
        )

    def test_a_batch_is_never_lost(self):
        names = ("bs", "BSZ", "num_batches", "batchCount")
        self.assert_shapes((f"{name},m,n,k\n12,6,4,2", "6x4x2:nn:b12") for name in names)
        self.assert_each_refused(
            [
                ("m,n,k,L\n6,4,2,12", 1, "'L'"),
                ("m,n,k,heads\n6,4,2,12", 1, "'heads'"),
                ("batch,m,n,k,bs\n1,6,4,2,12", 1, "'bs'"),
                ("m,n,k,order\n6,4,2,RowMajor", 2, "'order'"),
            ]
        )

    def test_blas_profilers(self):
        lt = (
            "transA,transB,grouped_gemm,batch_count,m,n,k,lda,stride_a,stride_d,us\n"
            " T,N,{},4,6,4,2,2,12,24,1.5"
        )
        self.assert_shapes(
            [
                (lt.format(0), "6x4x2:tn:b4"),
                ("Is supported 1\n[0]:" + lt.format(0), "6x4x2:tn:b4"),
                ("transA,transB,M,N,K,stride_b,batch_count\nN,T,6,4,2,8,3", "6x4x2:nt:b3"),
                (
                    "op,transa,transb,m,n,k,strideA\nhgemm,CUBLAS_OP_T,CUBLAS_OP_N,6,4,2,0",
                    "6x4x2:tn",
                ),
            ]
        )
        self.assert_each_refused([(lt.format(1), 2, "grouped_gemm is '1'")])

    def test_cutlass_products(self):
        head = CUTLASS + "gemm_kind,m,n,k,A,B,C,batch_count\n"
        row = "1,CUTLASS,gemm,kernel,passed,{},6,4,2,f16:{},f16:{},f32:{},3\n"
        by_columns = ["6x4x2:nn", "6x4x2:nt", "6x4x2:tn", "6x4x2:tt"]
        by_rows = ["4x6x2:tt", "4x6x2:nt", "4x6x2:tn", "4x6x2:nn"]
        layouts = itertools.product(("column", "row"), repeat=3)
        for (c, a, b), shape in zip(layouts, by_columns + by_rows):
            for option in ("row", "column"):
                (case,) = self.read(
                    head + row.format("universal", a, b, c) * 2, "--layout", option
                )[0]
                self.assertEqual((case["shape"], case["count"]), (shape + ":b3", "1"))
        self.assert_shapes([("m,n,k,A,B,C,D\n6,4,2,f16:row,f16:row,void:column,f16:row", "4x6x2")])
        self.assert_each_refused(
            [
                (head + row.format("grouped", "row", "row", "row"), 2, "gemm_kind is 'grouped'"),
                (head + row.format("gemm", "nk32", "row", "row"), 2, "'f16:nk32'"),
            ]
        )

    def test_convolutions(self):
        cutlass = (
            CUTLASS + "conv_kind,n,h,w,c,k,r,s,p,q,g,pad_h,pad_w,stride_h,stride_w,Filter\n"
            "1,CUTLASS,conv2d,kernel,passed,{},1,9,9,4,4,3,3,5,5,1,1,1,2,2,f16:nhwc"
        )
        self.assert_shapes(
            [
                (cutlass.format("fprop"), CONV.format(2, 1, 1)),
                (conv("strides,dilation_rate,pads", '2,2,"[1,1,1,1]"'), CONV.format(2, 1, 2)),
                (conv("pads,auto_pad", "[0 1 2 3],NOTSET"), CONV.format(1, "0x1x2x3", 1)),
                (conv("padding,transposed", '"(2, 2, 2, 2)",False'), CONV.format(1, 2, 1)),
                (conv("out_h,out_w", "7,7"), CONV.format(1, 0, 1)),
            ]
        )
        self.assert_each_refused(
            [
                (cutlass.format("dgrad"), 2, "'dgrad'"),
                (conv("direction", "bwd"), 2, "only forward"),
                (conv("padding", '"(0, 1, 2, 3)"'), 2, "'(0, 1, 2, 3)'"),
                (conv("strides", '"[1,2,2,1]"'), 2, "'[1,2,2,1]'"),
                (conv("auto_pad", "SAME_UPPER"), 2, "'SAME_UPPER'"),
                (conv("out_h", "9"), 2, "output size of 7"),
                (conv("p", "1"), 2, "p is '1'"),
            ]
        )

    def test_a_point_that_may_group_thousands(self):
        head = "workload;shape;scale\n"
        self.assert_each_refused(
            [
                (head + "gemm;8x8x8;0,5\ngemm;4x4x4;1.024", 3, "'1.024'"),
                (head + "gemm;8x8x8;1.000", 2, "'1.000'"),
                ("shape\n8x4:cond=10.000", 2, "'10.000'"),
            ]
        )
        self.assert_named([(head + "gemm;8x8x8;1.024", "f.txt:2: the point in '1.024'")])
        printed = self.call("--dry-run", "--qr", "8x4:cond=1.125", "--scale", "2.125").stdout
        self.assertEqual(self.read(printed)[0], parse_csv(printed))

    def test_a_number_cut_at_its_comma(self):
        head = "m,n,k,count\n"
        self.assert_each_refused([(head + "8,8,8\n1,760,16,512", 3, "'1,760' may be one number")])
        self.assert_named(
            [
                (head + "1,760,16,512", "f.txt:2: '1,760' is read as two cells"),
                (head + "8,192,16,512\n8,8,8", "f.txt:2: '8,192' is read as two cells"),
                (head + "1, 760,16,2\n8,8,8", ""),
                (head + "8,192,16,512", "f.txt:2: '8,192' is read as two cells"),
                (head + "16,4,32,768", "f.txt:2: '32,768' is read as two cells"),
                (head + "64,128,8,3\n8,8,8,8\n8,192,4,2", "as are such pairs in lines 2, 4"),
                (head + "64,64,4096,3", ""),
                ("name,m,n,k\na,1,760,16", ""),
            ]
        )


class Suites(Reading):
    option = "--suite"

    def test_a_point_that_may_group_thousands(self):
        self.assert_each_refused(
            [
                ("gemm = 8x8x8\nscale = 1.024\nmax-time = 0,5", 2, "'1.024'"),
                ("[a]\nqr = 8x4:cond=10.000", 2, "'10.000'"),
                ("gemm = 8x8x8\nmax-case-time = 3.600", 2, "'3.600'"),
            ]
        )
        cases, said = self.read("gemm = 8x8x8\nscale = 2.500\nmax-time = 0.5")
        self.assertEqual(cases[0]["scale"], "2.5")
        self.assertIn("f.txt:2: the point in '2.500'", said)

    def test_settings_without_effect_are_named(self):
        self.assert_named(
            [
                ("scale = 2\nqr = 4x4\nscale = 4\nqr = 8x8", "f.txt:1: this scale is ignored"),
                ("[suit]\nseed = 2\n[a]\nqr = 4x4", "f.txt:1: the settings of [suit]"),
                ("[suite]\nseed = 2\n[a]\nseed = 3\nqr = 4x4", ""),
            ]
        )


class Cards(Reading):
    option = "--gpu"
    HEAD = (
        "gpu;compute_capability;sm_count;boost_mhz;fp32_per_clk_sm;fp16_per_clk_sm;"
        "tensor_fma_fp16acc;tensor_fma_fp32acc;mem_gbs;l2_bytes"
    )
    CARD = "\nmine;7,0;80;{};64;128;{};512;{};{}"

    def test_thousands_marks(self):
        times = set()
        for index, figures in enumerate(
            [
                ("1530", "1024", "1134.5", "6291456"),
                ("1 530", "1 024", "1 134,5", "6 291 456"),
                ("1'530", "1\u202f024", "1.134,5", "6.291.456"),
            ]
        ):
            self.write("f.txt", self.HEAD + self.CARD.format(*figures))
            case = ("--gemm", "999x999x999", "--no-error", "--no-report")
            self.call("predict", "--gpu", "f.txt", *case, "--out", index)
            rows = self.rows_in(self.folder / str(index), "predicted.csv")
            times.add(tuple(row["time_s"] for row in rows))
        self.assertEqual(len(times), 1)
        self.assert_each_refused(
            [
                (self.HEAD + self.CARD.format(1530, 512, "1.555", 6291456), 2, "'1.555'"),
                (self.HEAD + self.CARD.format(1530, "2.000", 900, 6291456), 2, "'2.000'"),
                (self.HEAD + "\n#NV;7,0;80", 2, "'#NV'"),
            ]
        )

    def test_an_unknown_column_is_named(self):
        text = self.HEAD + ";memory_gb" + self.CARD.format(1530, 512, 900, "6291456;16")
        self.assertIn("ignored: 'memory_gb'", self.read(text, "--qr", "4x4")[1])


class Matrices(Reading, OperandTest):
    option = "--qr"

    def test_a_first_row_that_is_no_data(self):
        self.assert_each_refused(
            [
                ("sample,400.5,410.5\ns1,0.5,0.25\ns2,0.75,0.5", 1, "header"),
                ("probe,7,3\np1,5,2\np2,8,5", 1, "header"),
                ("nm,450,532\nleaf,0.5,0.25\nbark,0.75,0.5", 1, "header"),
                ("400.5,410.5,420.5\n0.5,0.25,1\n0.75,0.5,1", 1, "header"),
                ("3 2\n1.5 2.5\n3.5 0.5\n4.5 1.5", 1, "sizes"),
                ("2,3\n1,7\n5,0\n4,1", 1, "sizes"),
                ("3\n1.5\n2.5\n0.5", 1, "sizes"),
                ("4 4 2\n1 1 0.5\n4 2 1.5", 1, "sizes"),
            ]
        )
        self.assert_shapes(
            [
                ("3.0 2\n1.5 2.5\n3.5 0.5\n4.5 1.5", "4x2"),
                ("name,a,b\nsample,400.5,410.5\ns1,0.5,0.25", "2x2"),
                ("1,2,3\n4,5,6\n7,8,9", "3x3"),
            ]
        )

    def test_a_spreadsheet_s_error_is_no_comment(self):
        self.assert_each_refused((f"1;2\n{cell};4\n5;7", 2, f"'{cell}'") for cell in ERRORS)

    def test_what_is_skipped_is_named(self):
        self.assert_named(
            [
                ("True,1.5,2\nFalse,2.5,7", "column 1, which starts with 'True', is skipped"),
                ("id,a\n17,1.5\n4,2.5", "column 1, which starts with '17', is skipped"),
                ("x,1.5,2\ny,2.5,7", "f.txt:1: this row is read as data"),
                ("450,532\n0.5,0.25\n0.75,0.5", "f.txt:1: this row is read as data"),
                ("Weights\nyes,no\n1.5,2", "title or heading: lines 1, 2"),
                ("1.5,2\n#2.5,7\n% 1,1", "looks like a row: lines 2, 3"),
                ("sep=;\n# x y\n1,5;2\n\n2,5;7", ""),
            ]
        )

    def test_a_row_or_column_that_counts_is_named(self):
        row, column = "this row is read as data", "column 1 is read as data"
        self.assert_named(
            [
                ("0,1\n5,-7\n3,9", "f.txt:1: " + row),
                ("0;1\n0,5;7\n3;9", "f.txt:1: " + row),
                ("0\n5\n7", "f.txt:1: " + row),
                ("Weights\n0\n5\n7", "f.txt:2: " + row),
                ("1 2 3\n9 4 7\n5 0 2", "f.txt:1: " + row),
                ("0,5,2\n1,7,7\n2,3,8", column),
                ("0.0,1\n5,-7\n3,9", ""),
                ("1 2 3\n4 5 6", ""),
            ]
        )
        self.assertNotIn(row, self.read("a,b\n0,1\n5,7")[1])

    def test_one_column_with_commas_in_its_numbers_is_named(self):
        self.assert_named(
            [
                ("1,5\n2,25", "f.txt:1: '1,5' is read as two columns"),
                ("Wert\n-7,5\n2,25e-3", "f.txt:2: '-7,5' is read as two columns"),
                ("7,234.5\n2,345.25", "'7,234.5' is read as two columns"),
                ("name,x\na,7,5\nb,2,25", "'7,5' is read as two columns"),
                ("7,5\n2,-25", ""),
                ("7, 5\n2, 25", ""),
                ("7;5\n2;25", ""),
            ]
        )
        self.assertNotIn("two columns", self.read("a,b\n7,5\n2,25")[1])

    def test_a_pattern_s_entries_are_ones(self):
        text = "%%MatrixMarket matrix coordinate pattern general\n2 2 2\n1 1 1\n2 1 5\n"
        self.assertIn("the values in line 4 are ignored", self.read(text)[1])
        self.assertEqual(self.stored("qr", "f.txt"), ["2x2", [1, 1, 0, 0]])
