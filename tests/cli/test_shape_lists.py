"""Lists of shapes in people's own columns, and every way in which they save a table."""

import csv
import io
import random
import resource
from functools import partial

from support import BUILD, ProgramTest, messages

TABLE = [
    ["label", "m", "n", "k", "transa", "transb", "batch", "count", "scale"],
    ["Größe, groß", "1024", "16", "512", "T", "N", "1", "3", "0.5"],
    ["b", "64", "64", "1048576", "N", "T", "32", "1", "2"],
]
CASES = [
    ("1024x16x512:tn", "Größe, groß", "3", "0.5"),
    ("64x64x1048576:nt:b32", "b", "1", "2"),
]
CONV = "n=4,c=3,h=20,w=30,k=8,r=5,s=7"


def as_text(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **{"lineterminator": "\n", **dialect}).writerows(rows)
    return text.getvalue()


def pick(cases, *names):
    return [tuple(case[name] for name in names) for case in cases]


class Forms(ProgramTest):
    def test_each_reads_as_the_clean_file(self):
        clean = as_text(TABLE)
        header, first, second = clean.splitlines(keepends=True)
        semicolons = as_text(TABLE, delimiter=";")
        backwards = [row[::-1] for row in TABLE]
        forms = {
            "clean": clean,
            "semicolons": semicolons,
            "tabs": as_text(TABLE, delimiter="\t"),
            "decimal commas": semicolons.replace("0.5", "0,5").replace("1024", "1024,0"),
            "quoted decimal commas": clean.replace("0.5", '"0,5"'),
            "sep=;": "sep=;\n" + semicolons,
            "quoted numbers": as_text(TABLE, quoting=csv.QUOTE_ALL),
            "stray spaces": semicolons.replace(";", " \u00a0; "),
            "upper case": header.upper() + first + second,
            "another order": as_text(backwards),
            "empty rows": f"\n{header}\n,,,,\n{first} \n{second}\n\n",
            "empty columns": as_text([["", *row, "", ""] for row in TABLE]),
            "a title": f'Shapes of 2024,,\n"draft\n\n{clean}',
            "a title that names a column": f"Shape\n{clean}",
            "two titles": f"Shapes\nas of May\n{clean}",
            "a size commented out": as_text([[*row[1:], row[0]] for row in TABLE]) + "#8,8,8\n",
            "comments": f'# m,n,k\n{header}# 1,1,1,1\n{first}#"\n{second}',
            "a header in a comment": "# " + clean,
            "Markdown": "".join(
                f"| {' | '.join(row)} |\n" for row in [TABLE[0], ["--:"] * 9, *TABLE[1:]]
            ),
            "a fence": f"```\n{clean}```\n",
            "two files joined": header + first + as_text(backwards[::2], delimiter=";"),
            "two byte order marks": (header + first).encode("utf-8-sig")
            + (header + second).encode("utf-8-sig"),
            "no last line end": clean.rstrip(),
        }
        for end in ("\r\n", "\r", "\r\r\n"):
            forms[repr(end)] = clean.replace("\n", end)
        for encoding in ("utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"):
            forms[encoding] = clean.encode(encoding)
        for number in ("1024.0", "1024.000", "1 024", "1'024", "1\u202f024", "1.024E+03", "+1024"):
            forms[number] = clean.replace("1024", number)
        for number in ("1,048,576", "1.048.576,00", "1.048576000000000000e+06"):
            forms[number] = semicolons.replace("1048576", number)
        for yes, no in [("TRUE", "FALSE"), ("1", "0"), ("t", "n"), ("yes", "")]:
            forms[yes] = clean.replace("T,N", f"{yes},{no}").replace("N,T", f"{no},{yes}")
        for name, content in forms.items():
            with self.subTest(name):
                cases = self.cases("--shapes", self.write("saved.csv", content))
                self.assertEqual(pick(cases, "shape", "label", "count", "scale"), CASES)

    def test_a_label_keeps_its_characters(self):
        far = "# " + "plain ASCII " * 100000 + "\n"
        for label, before, encodings in [
            ("é", "", ("utf-8", "cp1252")),
            ("and so on…", "", ("utf-8", "cp1252")),
            ("5 € für “x”", far, ("utf-8", "cp1252")),
            ("行列\U0001f600", "", ("utf-8", "utf-16", "utf-16-le", "utf-16-be")),
            ("ä\x01\x7f", "", ("utf-8", "utf-16")),
        ]:
            for encoding in encodings:
                with self.subTest(label=label, encoding=encoding):
                    text = f"{before}m,n,k,label\n8,8,8,{label}".encode(encoding)
                    (case,) = self.cases("--shapes", self.write("saved.csv", text))
                    self.assertEqual(case["label"], label)
        cut = self.write("saved.csv", "m,n,k,label\n8,8,8,ää".encode()[:-1])
        self.assertEqual(pick(self.cases("--shapes", cut), "label"), [("ä?",)])

    def test_parts_in_two_encodings_are_refused(self):
        for end in ("\n", "\r\n", "\r"):
            part = f"m,n,k,label{end}8,8,8,Größe{end}"
            utf8, windows = part.encode("utf-8-sig"), part.encode("cp1252")
            for content, line in ((utf8 + windows, 2), (windows + utf8, 4)):
                with self.subTest(end=end, line=line):
                    self.write("joined.csv", content)
                    self.assert_refused(("--shapes", "joined.csv"), f"line {line} is in UTF-8")

    def test_what_we_write_reads_back_unchanged(self):
        dice = random.Random(1)
        pieces = [*"ab ,;|\t\n\"'#=+-@ß\u00d7", "shape", "1,024", "NA", "\U0001f600"]
        rows = [["workload", "shape", "label", "count", "scale", "seed", "network"]]
        for number in range(2000):
            m, n, k = (dice.randint(3, 9999) for _ in range(3))
            workload, shape = dice.choice(
                [
                    ("gemm", f"{m}x{n}x{k}:{dice.choice(['nt', 'tt'])}:b{number + 2}"),
                    ("qr", f"{m}x{n}:cond={k + dice.random()}"),
                    ("conv", f"{CONV},stride={k}x1,pad=0x{m}x1x{n},dilation=1,groups=1"),
                ]
            )
            label = "".join(dice.choices(pieces, k=dice.randrange(6)))
            numbers = [str(dice.getrandbits(64) | 1), repr(dice.uniform(1, 99))]
            network = dice.choice(["", "a,b.onnx#0123456789abcdef batch=8"])
            rows.append([workload, shape, label, *numbers, str(dice.getrandbits(64)), network])
        printed = self.call("--dry-run", "--shapes", "-", input=as_text(rows, quoting=1)).stdout
        self.assertEqual(self.call("--dry-run", "--shapes", "-", input=printed).stdout, printed)
        cases = pick(self.cases("--shapes", "-", input=printed), *rows[0])
        self.assertEqual(len(cases), len(rows) - 1)
        for case, row in zip(cases, rows[1:]):
            self.assertEqual(case[:2] + case[3:], (*row[:2], *row[3:]))
            # A formula goes behind an apostrophe; one that came so keeps the one that it had.
            self.assertIn(case[2], (row[2], "'" + row[2]))


class Columns(ProgramTest):
    def test_spellings(self):
        conv = CONV + ",stride=2x1,pad=0x3,dilation=1,groups=1"
        for text, shapes in [
            ("m n   k a_t b_t\n  8 4 2 0 1", ["8x4x2:nt"]),
            ("M,N,K,A Transpose,B Transpose\n8,4,2,T,N", ["8x4x2:tn"]),
            ("m,n,k,count\n8,4,2 # was 4, 8\n# 1,1,1\n9,4,2,3\t# big", ["8x4x2", "9x4x2"]),
            ("m n k\n8 4 2 # the first", ["8x4x2"]),
            ("m,n,k\n64,128,256,\n8,4,2,", ["64x128x256", "8x4x2"]),
            ("label\t\tm\tn\tk\tcount\na\t\t8\t4\t2\t\nb\t\t9\t4\t2", ["8x4x2", "9x4x2"]),
            (
                "n;c;h;w;k;r;s;pad\n4,0;3,0;20,0;30,0;8,0;5,0;7,0;1,0",
                [CONV + ",stride=1,pad=1,dilation=1,groups=1"],
            ),
            ("m,n,k,trans,batch_count\n8,4,1e3,TT,2", ["8x4x1000:tt:b2"]),
            (
                "w,h,c,n,k,f_w,f_h,pad_w,pad_h,stride_w,stride_h\n30,20,3,4,8,7,5,3,0,1,2",
                [conv],
            ),
            (
                "W (input - width),H (input - height),C (channels),N (batch size),"
                "K (number of filters),S (filter width),R (filter height),pad_w,pad_h,"
                "Horizontal Stride,Vertical Stride\n30,20,3,4,8,7,5,3,0,1,2",
                [conv],
            ),
            (
                "batch;in_channels;height;width;out_channels;kernel_size;stride;padding\n"
                "4;3;20;30;8;(5, 7);2\u00d71;[0,3]",
                [conv],
            ),
            (
                "n,c,h,w,k,r,s,stride,pad,dilation,groups\n4,3,20,30,9,5,7,2,1x2x3x4,2,3",
                [CONV.replace("k=8", "k=9") + ",stride=2,pad=1x2x3x4,dilation=2,groups=3"],
            ),
            (
                "workload,m,n,k,c,h,w,r,s,cond\nGEMM,8,4,2\nqr,8,4,NA,,,,,,1E+04\nqr,8,4\n"
                "conv2d,-,4,8,3,20,30,5,7",
                ["8x4x2", "8x4:cond=1e4", "8x4", CONV + ",stride=1,pad=0,dilation=1,groups=1"],
            ),
            (f'shape\n8X4\u00d72\n"{conv}"\n8x4:cond=10', ["8x4x2", conv, "8x4:cond=10"]),
        ]:
            with self.subTest(text):
                done = self.call("--dry-run", "--shapes", "-", input=text)
                self.assertEqual(
                    [row[1] for row in csv.reader(io.StringIO(done.stdout))][1:], shapes
                )
                self.assertEqual(messages(done), [])

    def test_columns_that_play_no_part_are_named(self):
        for text, names in [
            ("m,n,k,cuont,precision\n1,1,1,5,fp16", "'cuont', 'precision'"),
            ("workload,shape,batch,network\ngemm,1x1x1,8,mine", "'network', 'batch'"),
            ("workload,shape,operands\ngemm,1x1x1,N/A\nqr,1x1,fc1.weight", "'operands'"),
        ]:
            done = self.call("--dry-run", "--shapes", "-", input=text)
            self.assertIn(f"these columns are ignored: {names}\n", done.stderr)

    def test_a_column_called_schema_does_not_make_a_results_file(self):
        cases = self.cases("--shapes", "-", input="m,n,k,schema\n8,8,8,mm\n8,8,8,mm")
        self.assertEqual(pick(cases, "count"), [("2",)])

    def test_a_label_may_hold_a_number_sign(self):
        cases = self.cases("--shapes", "-", input="m,n,k,label,count\n8,8,8,Layer # 2,5")
        self.assertEqual(pick(cases, "label", "count"), [("Layer # 2", "5")])

    def test_a_results_file_gives_each_case_once(self):
        listed = ("--shapes", self.write("l.csv", as_text(TABLE)))
        self.call("predict", "--gpu", "p100", "--no-error", "--no-report", "--out", "o", *listed)
        again = self.call("--dry-run", "--shapes", "o/predicted.csv")
        self.assertEqual((again.stdout, again.stderr), (self.call("--dry-run", *listed).stdout, ""))

    def test_what_could_be_misread_is_refused(self):
        conv = "n,c,h,w,k,r,s,{}\n1,1,9,9,1,3,3,{}"
        for text, words in [
            ("m;n;k\n1;1;1\n1,024;1;1", ("l.csv:3:", "m '1,024'", "thousands")),
            ("m,n,k\n1.000,1,1", ("l.csv:2:", "thousands")),
            ("m,n,k,label\n1,024,16,512", ("l.csv:2:", "thousands")),
            ("m,n,k,count\n8,8,8,2\n1,760,16,512,", ("l.csv:3:", "'1,760' may be one number")),
            ("label\t\tm\tn\tk\tcount\nattention\t64\t16\t8\t3", ("l.csv:2:", "'64'", "no name")),
            ("m;n;cond\n4;4;10.000", ("l.csv:2:", "cond '10.000'", "thousands")),
            ("m;n;k;scale\n4;4;4;1.024", ("l.csv:2:", "scale '1.024'", "thousands")),
            (conv.format("pad", '"3,0"'), ("l.csv:2:", "one number or two")),
            ("label,m,n,k\nEncoder\na,1,1,1", ("l.csv:2:", "no sizes")),
            ("m,n,k\nshape\nfoo", ("l.csv:3:", "foo")),
            ("m,n,k\n1.5,1,1", ("l.csv:2:", "whole number")),
            ("m,n,k,count\n1,1,1,1.05E+06", ("l.csv:2:", "count", "lost digits")),
            ("m,n,k,seed\n1,1,1,1E+12", ("l.csv:2:", "seed", "lost digits")),
            ("m;n;k;scale\n1;1;1;01.05.2026", ("l.csv:2:", "scale", "01.05.2026")),
            ("m,n,k,scale\n1,1,1,NaN", ("l.csv:2:", "scale", "finite")),
            ("m,n,k\n1,,1", ("l.csv:2:", "n is missing")),
            ("m,n\n4,4", ("l.csv:2:", "workload")),
            ("shape\n4x4", ("l.csv:2:", "workload")),
            ("workload,m,n,k\nqr,4,4,4", ("l.csv:2:", "k does not apply")),
            ("m,n,k,transa\n1,1,1,maybe", ("l.csv:2:", "'maybe'")),
            ("m,n,k,a_is_transposed\n1,1,1,1", ("l.csv:1:", "'a_is_transposed'")),
            (conv.format("pad_top", "1"), ("l.csv:1:", "'pad_top'")),
            (conv.format("pad_h", "1"), ("l.csv:2:", "pad_w is missing")),
            (conv.format("pad,pad_h", "1,2"), ("l.csv:2:", "only one")),
            (conv.format("pad", '"(1,2,3,4)"'), ("l.csv:2:", "pad must be")),
            (conv.format("batch", "8"), ("l.csv:2:", "only one")),
            ("m n k batch\n1 1 8", ("l.csv:2:", "none may be empty")),
            ("label,m,n,k\na,1,1,1\nTotal,1,1,1", ("l.csv:3:", "sums up")),
            ("1,1,1\nm,n,k\n2,2,2", ("l.csv:1:", "above the header")),
            ('m,n,k,label\n1,1,1,"a\n2,2,2,"b"', ("l.csv:2:", "never closed")),
            ("workload,shape,label\ngemm,1x1,shape", ("l.csv:2:", "MxNxK")),
        ]:
            with self.subTest(text):
                self.write("l.csv", text)
                self.assert_refused(("--shapes", "l.csv"), *words)

    def test_limits(self):
        for text, words in [
            ("m,n,k\n1,1," + "1" * (1 << 22), ("l.csv:2:", "limit of 4194304 bytes")),
            ("m,n,k" + ",x" * 254 + "\n1,1,1", ("l.csv:1:", "limit of 256 columns")),
            ("\n" * 1000 + "m,n,k\n1,1,1", ("first 1,000 lines",)),
            ("m,n,k,label\n1,1,1," + "x" * 1001, ("l.csv:2:", "at most 1000 bytes")),
            ("m,n,k\n4294967296,4294967296,1", ("l.csv:2:", "2^56")),
        ]:
            with self.subTest(words):
                self.write("l.csv", text)
                self.assert_refused(("--shapes", "l.csv"), *words)


class Results(ProgramTest):
    def setUp(self):
        super().setUp()
        case = ("--gemm", "512x512x512", "--seed", "123456789012")
        self.call("predict", "--gpu", "p100", "--no-error", "--no-report", "--out", "o", *case)
        self.rows = self.rows_in(self.folder / "o", "predicted.csv")

    def save(self, **changes):
        """As a spreadsheet might, with a function for each column that it changes."""
        rows = [[changes.get(name, str)(cell) for name, cell in row.items()] for row in self.rows]
        self.write("r.csv", "sep=;\n" + as_text([list(self.rows[0]), *rows], delimiter=";"))
        return ("report", "r.csv", "--out", "again")

    def report(self, **changes):
        self.call(*self.save(**changes), env={"PATH": "/nowhere"})
        return (self.folder / "again/report.md").read_text("utf-8")

    def test_numbers_in_a_spreadsheet_s_formats(self):
        clean = self.report()
        for changes in [
            {"seed": lambda cell: f"{int(cell):,}", "count": lambda cell: cell + ",00"},
            {"seed": lambda cell: f"{int(cell):.11E}".replace(".", ",")},
            {"memory_bytes": lambda cell: cell and f"{int(cell):.5E}".replace(".", ",")},
            {"peak_gflops": lambda cell: cell and f"{float(cell):,}"},
            {name: lambda cell: cell or "NA" for name in self.rows[0] if name != "label"},
            {"network": lambda _: "my own note"},
            {"samples": lambda cell: cell or "NA", "status": str.upper, "precision": str.upper},
        ]:
            with self.subTest(list(changes)):
                self.assertEqual(self.report(**changes), clean)

    def test_only_memory_limits_a_file(self):
        header, *rows = (self.folder / "o/predicted.csv").read_bytes().splitlines(keepends=True)
        with open(self.folder / "r.csv", "wb") as large:
            large.writelines([header, *[b"# \xc3\xa4" + b"." * (1 << 20) + b"\n"] * 257, *rows])
        self.assertEqual(pick(self.cases("--shapes", "r.csv"), "shape"), [("512x512x512",)])
        if "sanitize" not in BUILD.name:  # ASan cannot start under such a limit
            limit = partial(resource.setrlimit, resource.RLIMIT_AS, (200 << 20,) * 2)
            done = self.call("report", "r.csv", "--out", "again", code=1, preexec_fn=limit)
            self.assertIn("not enough memory", done.stderr)

    def test_what_a_spreadsheet_spoiled_is_refused(self):
        for name, cell, cause in [
            ("seed", "1,23457E+11", "lost digits"),
            ("count", "1,024", "thousands"),
            ("memory_bytes", "786.432", "thousands"),
            ("count", "TRUE", "whole number"),
            ("peak_gflops", "01. Mai", "number"),
            ("time_s", "0,00", "cannot be 0"),
        ]:
            with self.subTest(cell):
                arguments = self.save(**{name: lambda _, cell=cell: cell})
                self.assert_refused(arguments, "r.csv:3:", name, cause)
