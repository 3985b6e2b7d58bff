"""Operands' files: what is read from them, and what is refused."""

import math
import os

from arrays import OperandTest, matrix, npy, npy_header

ROWS = [[1.5, -2, 0], [4, 0.25, 1024]]
BY_COLUMN = [1.5, 4, -2, 0.25, 0, 1024]
BANNER = "%%MatrixMarket matrix "


class Forms(OperandTest):
    def assert_reads(self, name, forms, shape="2x3", values=BY_COLUMN):
        for form in forms:
            with self.subTest(form):
                self.write(name, form)
                self.assertEqual(self.stored("qr", name), [shape, values])

    def test_npy(self):
        forms = [matrix(ROWS, order + kind) for order in "<>" for kind in ("f2", "f4", "f8")]
        forms += [npy((2, 3), BY_COLUMN, ">f8", fortran=True, version=v) for v in (1, 2, 3)]
        python2 = '{"shape":(2L,3L),"fortran_order":False,"descr":"<f4"}'
        forms.append(npy_header(python2) + matrix(ROWS)[-24:])
        self.assert_reads("a.npy", forms)

    def test_whole_numbers(self):
        forms = [matrix([[-3, 100]], descr) for descr in ("|i1", ">i4", "<i8")]
        self.assert_reads("a.npy", forms, "1x2", [-3, 100])
        self.assert_reads("a.npy", [matrix([[65535, 1]], "<u2")], "1x2", [65535, 1])
        self.assert_reads("a.npy", [matrix([[True, False]], "|b1")], "1x2", [1, 0])

    def test_matrix_market(self):
        dense = BANNER + "array real general\n% note\n2 3\n1.5\n4\n-2\n.25\n0\n1.024D+03\n"
        sparse = "coordinate real general\n2 3 6\n2 3 1e3\n1 1 1.5\n2 1 4\n1 2 -2\n2 2 .25\n2 3 24"
        spaced = "\n" + dense.replace("\n", " \r\n\r\n\t")
        forms = [dense, BANNER + sparse, dense.upper(), spaced, dense.encode("utf-16")]
        self.assert_reads("a.mtx", forms)

    def test_symmetries(self):
        for text, values in [
            ("array integer symmetric\n2 2\n1\n2\n3", [1, 2, 2, 3]),
            ("array real skew-symmetric\n2 2\n5", [0, 5, -5, 0]),
            ("coordinate real skew-symmetric\n2 2 1\n2 1 5", [0, 5, -5, 0]),
            ("coordinate real symmetric\n2 2 2\n1 1 7\n1 2 5", [7, 5, 5, 0]),
            ("coordinate pattern symmetric\n2 2 2\n2 1\n2 2", [0, 1, 1, 1]),
            ("coordinate real general\n2 2 0", [0, 0, 0, 0]),
        ]:
            self.assert_reads("a.mtx", [BANNER + text], "2x2", values)

    def test_csv(self):
        clean = "1.5,-2,0\n4,0.25,1024\n"
        german = clean.replace(",", ";").replace(".", ",")
        self.assert_reads(
            "a.csv",
            [
                clean,
                german,
                "sep=;\n" + german,
                "\ufeff" + clean.replace("\n", "\r\n"),
                clean.replace("\n", "\r").strip(),
                clean.replace(",", "\t").encode("utf-16"),
                ("Größen;;\n;;\n" + german + ";;\n").encode("cp1252"),
                '"1,5","-2","0"\n"4","0,25","1024"\n',
                " 1.5 , -2 , 0 ,\n\n# a note; with, signs\n4, 2.5E-01, 1024.0,\n",
                "# x y z\n  1.5e+00  -2 0\n4 0.25   1024\n",
                "1.5 -2 0 # first\n4 0.25 1024\n",
                "```\n1.5,-2,0 # first, of two\n4,0.25,1024\n```\n",
                "Weights of layer 3\na,b,c\n" + clean,
                ",,,\n,1.5,-2,0\n,4,0.25,1024\n",
                ",0,1,2\n0,1.5,-2,0\n1,4,0.25,1024\n",
                '"","V1","V2","V3"\n"1",1.5,-2,0\n"2",4,0.25,1024\n',
                '"V1" "V2" "V3"\n"1" 1.5 -2 0\n"2" 4 0.25 1024\n',
                '1.5,\u22122,0\n4,0.25,"1,024.0"\n',
                "name,a,b,c\nx,1.5,-2,0\ny,4,0.25,1024\n",
                "ID,a,b,c\n17,1.5,-2,0\n4,4,0.25,1024\n",
                "Unnamed: 0,a,b,c\n0,1.5,-2,0\n1,4,0.25,1024\n",
            ],
        )
        self.assert_reads("a.csv", ["0,1\n2,3\n"], "2x2", [0, 2, 1, 3])
        self.assert_reads("a.csv", ["a,b,c\n0,1,2\n3,4,5\n"], "2x3", [0, 3, 1, 4, 2, 5])
        counting = ["1,4\n2,5\n3,6\n", "t,y\n1.0,4\n2,5\n3,6\n"]
        self.assert_reads("a.csv", counting, "3x2", [1, 2, 3, 4, 5, 6])
        self.assert_reads("a.csv", ["1,125;2,5\n"], "1x2", [1.125, 2.5])
        self.assert_reads("a.txt", ["1\n2\n"], "2x1", [1, 2])


class Layouts(OperandTest):
    def count(self, name, *shape):
        self.write(name, npy(shape, range(math.prod(shape))))

    def test_a_product_is_numpys(self):
        self.count("a.npy", 2, 3)
        self.count("b, c.npy", 3, 4)
        self.count("stack.npy", 5, 2, 3)
        self.count("v.npy", 3)
        a = [0, 3, 1, 4, 2, 5]
        b = [0, 4, 8, 1, 5, 9, 2, 6, 10, 3, 7, 11]
        self.assertEqual(self.stored("gemm", "a.npy,b, c.npy"), ["2x4x3", a, b])
        self.assertEqual(self.stored("gemm", "b, c.npy, a.npy:TT"), ["4x2x3:tt", b, a])
        for files, shape in [
            ("a.npy,a.npy:tn", "3x3x2:tn"),
            ("a.npy, a.npy : nt ", "2x2x3:nt"),
            ("a.npy,v.npy", "2x1x3"),
            ("v.npy,v.npy", "1x1x3"),
            ("stack.npy,b, c.npy", "10x4x3"),
            ("stack.npy,stack.npy:nt", "2x2x3:nt:b5"),
        ]:
            self.assertEqual(self.stored("gemm", files)[0], shape)

    def test_convolution(self):
        self.count("x.npy", 1, 2, 2, 3)
        self.count("w.npy", 1, 2, 1, 2)
        self.assertEqual(
            self.stored("conv", "x.npy,w.npy,pad=1x0,stride=2"),
            [
                "n=1,c=2,h=2,w=3,k=1,r=1,s=2,stride=2,pad=1x0,dilation=1,groups=1",
                [0, 6, 1, 7, 2, 8, 3, 9, 4, 10, 5, 11],
                [0, 2, 1, 3],
            ],
        )
        self.count("w.npy", 1, 1, 3, 2)
        shape, image, weights = self.stored("conv", "x.npy,w.npy,layout=NHWC")
        self.assertIn("n=1,c=3,h=2,w=2,k=2,r=1,s=1,", shape)
        self.assertEqual([image, weights], [list(range(12)), [0, 2, 4, 1, 3, 5]])


class Refusals(OperandTest):
    def assert_each_refused(self, name, cases):
        for content, *words in cases:
            with self.subTest(content):
                self.write(name, content)
                self.assert_refused(["--qr", name], name, *words)

    def test_npy(self):
        records = "{'descr': [('x', '<f4')], 'fortran_order': False, 'shape': (1,)}"
        self.assert_each_refused(
            "a.npy",
            [
                (b"", "empty"),
                (b"PK\3\4", ".npz"),
                (b"\x80\4\x95", "pickle"),
                (b"1,2\n", "not a .npy"),
                (matrix(ROWS)[:20], "cut off"),
                (matrix(ROWS)[:-1], "cut off", "24 bytes"),
                (matrix(ROWS) * 2, "more than one array"),
                (npy((40000, 40000), [1]), "cut off"),
                (npy((2**32, 2**32), []), "at most"),
                (npy((-1, 2), []), "damaged"),
                (npy((0, 3), []), "no values"),
                (npy((1,), [1], version=4), "version 4"),
                (npy((1,), [1], "<c8"), "complex"),
                (npy((1,), [1], "|O"), "pickled"),
                (npy((1,), [1], "<f16"), "not supported"),
                (npy_header(records), "records"),
                (npy((2, 1, 1), [1, 2]), "one matrix"),
                (npy((2, 2), [0, math.nan, 0, 0], fortran=True), "NaN", "row 2, column 1"),
                (npy((1, 2, 2), [0, 0, -math.inf, 0], "<f2"), "infinity", "[0, 1, 0]"),
                (matrix([[1, 1e39]], "<f8"), "1e+39", "row 1, column 2", "fp32"),
                (matrix([[0, 1e-50]], "<f8"), "1e-50", "fp32"),
            ],
        )

    def test_matrix_market(self):
        dense, sparse = BANNER + "array real general\n", BANNER + "coordinate real general\n"
        self.assert_each_refused(
            "a.mtx",
            [
                ("2 2\n", "%%MatrixMarket"),
                (BANNER + "array complex general\n1 1\n1 2\n", ":1:", "complex"),
                (BANNER + "array real symmetric\n2 1\n1\n2\n", ":2:", "square"),
                (BANNER + "coordinate real symmetric\n2 2 2\n1 2 1\n2 1 1\n", ":4:", "triangle"),
                (dense + "40000 40000\n1\n", "cut off"),
                (dense + "2 1\n1.000\n", "cut off after 1"),
                (dense + "1 1\n1\n2\n", ":4:", "more entries"),
                (dense + "2 1\n1\n1,5\n", ":4:", "'1,5'"),
                (dense + "2 1\n1\nnan\n", "NaN", "row 2, column 1"),
                (sparse + "1000000 1000000 1\n1 1 1\n", "at most"),
                (sparse + "2 2 1\n3 1 1\n", ":3:", "outside"),
                (sparse + "2 2 1\n0 1 1\n", ":3:", "row"),
                (sparse + "2 2 1\n1 1\n", ":3:", "2 numbers"),
            ],
        )

    def test_csv(self):
        self.assert_each_refused(
            "a.csv",
            [
                ("a,b\n", "no numbers"),
                ("1,2\n3\n", ":2:", "1 values"),
                ("1,2,3\n4,,6\n", ":2:", "column 2", "empty"),
                (",2\n3,4\n", ":2:", "left", "line 1, column 1 is empty"),
                ("1,2\n3,x\n", ":2:", "'x'"),
                ("l,2\n3,4\n", ":2:", "text"),
                ("1,2\n#DIV/0!,4\n", ":2:", "#DIV/0!"),
                ("NA,NA\n1,2\n", ":1:", "'NA'"),
                ("1,2\n3,inf\n", "infinity", "row 2, column 2"),
                ("1;2\n1,024;3\n", ":2:", "thousands"),
                ("1,5;2\n1.024;3\n", ":2:", "a point before"),
                ("a,b,c\n1,2,\n", ":2:", "column 3"),
                ("0,1\n0.5,2.0\n", ":1:", "pandas"),
                ("0,1,2\n7,0,5\n", ":1:", "pandas"),
                ("0\n0.5\n2.0\n", ":1:", "pandas"),
                ("gene,1,2,3\nx,0.5,2.0,1.5\n", ":1:", "number the columns", "with 1.0"),
                ("2019,0.5\n2020,2.5\n2021,0.1\n", ":1:", "number the rows"),
                ("0,0.5\n1,2.5\n2,0.1\n", ":1:", "number the rows"),
                ("sample,a\n1,7\n2,5\n3,9\n", ":2:", "number the rows"),
                ("     a\n0  0.5\n1  2.5\n2  0.1\n", ":2:", "number the rows"),
                (",no,a\n0,1,0.5\n1,2,2.5\n2,3,0.1\n", ":2:", "number the rows"),
                (",,a\n0,0,0.5\n0,1,2.5\n", ":2:", "column 2", "no heading"),
                ("a,b,Total\n1,2,3\n4,5,9\n", "Total"),
                ("1,5\n0,05\n", ":2:", "'05'"),
                ("1.024;3\n5;2.048\n", ":1:", "a point before"),
                ("x,1,2\ny,3,4\nTotal,4,6\n", ":3:", "Total"),
            ],
        )

    def test_other_programs_files(self):
        self.assert_each_refused("a.mat", [(b"MATLAB 5.0 MAT-file\0\1IM", "save it as .npy")])

    def test_operands_that_do_not_agree(self):
        self.write("a.npy", matrix(ROWS))
        self.write("x.npy", npy((1, 2, 3, 3), range(18)))
        self.write("w.npy", npy((2, 1, 1, 1), range(2)))
        os.mkfifo(self.folder / "pipe.npy")
        for arguments, *words in [
            (["--gemm", "a.npy,a.npy"], "2 x 3", "3 columns", "2 rows"),
            (["--gemm", "a.npy"], "two files"),
            (["--gemm", "a.npy,gone.npy"], "gone.npy", "No such file"),
            (["--qr", "pipe.npy"], "not a file"),
            (["--qr", "./"], "folder"),
            (["--conv", "a.npy,w.npy"], "four dimensions"),
            (["--conv", "x.npy,w.npy"], "2 channels", "groups=1"),
            (["--conv", "x.npy,w.npy,k=2"], "'k'"),
            (["--conv", "x.npy,w.npy,groups=2,stride=0"], "stride"),
        ]:
            with self.subTest(arguments):
                self.assert_refused(arguments, *words)
        self.write("a.npy", matrix([[1e20]]))
        self.assert_refused(["--qr", "a.npy", "--scale", "1e20"], "a.npy", "fp32")
