"""Row-major GEMM sizes: which are turned into column-major ones, and what the user is told."""

from arrays import matrix
from support import BRIEF, CPU, ProgramTest, parse_csv

ROW = ("--layout", "row")
PREDICT = ("predict", "--gpu", "p100", "--no-error", "--no-report")


class Layout(ProgramTest):
    def read(self, *arguments, **options):
        done = self.call("--dry-run", *arguments, **options)
        return [case["shape"] for case in parse_csv(done.stdout)], done.stderr

    def listed(self, text, *arguments):
        return self.read("--shapes", "-", *arguments, input=text)

    def test_operands_change_places_and_keep_their_transposes(self):
        for typed, shape in [
            ("8x32x4", "32x8x4"),
            ("8x32x4:nt", "32x8x4:tn"),
            ("8x32x4:tn:b3", "32x8x4:nt:b3"),
            ("8x32x4:tt", "32x8x4:tt"),
        ]:
            self.assertEqual(self.read("--gemm", typed, *ROW)[0], [shape])
            self.assertEqual(self.read("--gemm", typed, "--layout", "column")[0], [typed])
            self.assertEqual(self.listed(f"shape\n{typed}", *ROW)[0], [shape])
        self.assertEqual(self.listed("m,n,k,transb\n8,32,4,T", *ROW)[0], ["32x8x4:tn"])

    def test_a_file_s_own_layout_comes_first(self):
        text = "m,n,k,layout\n1,2,3,Row-Major\n4,5,6,col\n7,8,9,"
        self.assertEqual(self.listed(text)[0], ["2x1x3", "4x5x6", "7x8x9"])
        shapes, said = self.listed(text, *ROW)
        self.assertEqual(shapes, ["2x1x3", "4x5x6", "8x7x9"])
        self.assertRegex(said, r"\A[^\n]*column-major, such as 4x5x6.*1x2x3.*2x1x3[^\n]*\n\Z")
        suite = self.write("s.ini", "[a]\nlayout = column\ngemm = 1x2x3\n[b]\ngemm = 4x5x6")
        self.assertEqual(self.read("--suite", suite, *ROW)[0], ["1x2x3", "5x4x6"])
        self.write("s.ini", "layout = row\n[a]\ngemm = 1x2x3")
        shapes, said = self.read("--suite", suite)
        self.assertEqual(shapes, ["2x1x3"])
        self.assertIn("in their file", said)

    def test_only_the_user_s_own_gemm_sizes_are_turned(self):
        self.call(*PREDICT, "--gemm", "8x32x4:nt", *ROW, "--out", "o")
        self.measure(*CPU, "--precision", "fp32", "--gemm", "8x32x4")
        self.write("a.npy", matrix([[1, 2, 3]]))
        self.write("b.npy", matrix([[1, 2]] * 3))
        self.write("printed.csv", self.call("--dry-run", "--gemm", "8x32x4").stdout)
        for source in [
            ("--shapes", "o/predicted.csv"),
            ("--shapes", "printed.csv"),
            ("--like", "out1"),
            ("--suite", "volta"),
            ("--gemm", "a.npy,b.npy"),
            ("--qr", "8x4"),
        ]:
            with self.subTest(source):
                shapes, said = self.read(*source, *ROW)
                self.assertEqual(shapes, self.read(*source)[0])
                self.assertRegex(said, "changes nothing|read as column-major")
        self.assertEqual(self.read("--shapes", "o/predicted.csv"), (["32x8x4:tn"], ""))

    def test_another_kind_of_layout_is_not_taken_for_ours(self):
        shapes, said = self.listed("n,c,h,w,k,r,s,layout\n1,2,8,9,4,3,3,NCHW", *ROW)
        self.assertIn("n=1,c=2,h=8,w=9,k=4,", shapes[0])
        self.assertIn("'layout' is ignored", said)
        for cell in ("nchw", "TN", "C"):
            self.write("l.csv", f"m,n,k,layout\n1,2,3,{cell}")
            self.assert_refused(("--shapes", "l.csv"), "l.csv:2:", f"'{cell}'", "row or column")

    def test_each_command_says_how_the_first_product_was_read(self):
        products = ("--qr", "4x4", "--gemm", "8x32x4", "--gemm", "1x2x3")
        for command in [("--dry-run",), PREDICT, (*CPU, *BRIEF, "--no-report")]:
            for option, pattern in [
                ((), "as column-major.* 8x32x4 .*--layout row.* 32x8x4"),
                (ROW, "as row-major.* 8x32x4 .* 32x8x4.*--layout column"),
            ]:
                lines = self.call(*command, *products, *option).stderr.splitlines()
                (line,) = (line for line in lines if "--layout" in line)
                self.assertRegex(line, pattern)
        self.assertEqual(self.read("--suite", "pascal", "--qr", "4x4")[1], "")
