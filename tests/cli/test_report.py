"""The closing table and the report of a real run, checked against its CSV."""

import base64
import os
import re
import subprocess
from html.parser import HTMLParser
from xml.etree import ElementTree

from support import BRIEF, CPU, ProgramTest


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.addresses, self.text = [], [], ""
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attrs):
        self.tags.append(tag)
        self.addresses += [value for name, value in attrs if name in ("src", "srcset", "href")]

    def handle_data(self, data):
        self.text += data


def words_in(svg):
    return " ".join(ElementTree.fromstring(svg.read_bytes()).itertext())


class ReportTest(ProgramTest):
    def test_the_table_agrees_with_the_csv(self):
        done = self.measure("--backend", "cpu", "--gemm", "96x80x64")
        good = [row for row in done.rows if row["status"] == "ok"]

        def fastest(precision):
            rows = [row for row in good if row["precision"] == precision]
            return min(rows, key=lambda row: float(row["time_s"]))

        baseline, half = fastest("fp32"), fastest("fp16-acc32")
        line = re.search(r"96x80x64 +(\w+) .*? ([\d.]+)x[~?]? +(\S+)", done.stdout)
        self.assertEqual(line[1], baseline["impl"])
        speedup = float(baseline["time_s"]) / float(half["time_s"])
        self.assertAlmostEqual(float(line[2]) / speedup, 1, delta=0.051)  # two digits at least
        self.assertAlmostEqual(float(line[3]) / float(half["error"]), 1, delta=0.051)
        self.assertEqual(done.stdout.count("tensor-acc32"), 1)

    def test_the_quick_suite_fits_the_terminal(self):
        done = self.measure(*CPU, "--suite", "quick")
        self.assertLessEqual(max(map(len, done.stdout.splitlines())), 100)
        self.assertNotIn("\x1b", done.stdout)

    def test_the_page_holds_every_plot_and_needs_nothing_else(self):
        self.write(".gnuplot", "this would stop gnuplot\n")
        shapes = [word for k in (8, 32, 128) for word in ("--gemm", f"8x8x{k}")]
        shapes += [word for power in (1, 2, 3) for word in ("--qr", f"16x8:cond=1e{power}")]
        done = self.measure(*CPU, *shapes, report=True, env={"HOME": str(self.folder)})
        plots = sorted((done.out / "plots").glob("*.svg"))
        self.assertLessEqual(
            {"summary", "device1-error-by-k-1", "device1-memory"}, {plot.stem for plot in plots}
        )
        for plot in plots:
            self.assertIn("measured", words_in(plot))
            for extension, start in (
                (".png", b"\x89PNG"),
                (".pdf", b"%PDF"),
                (".gp", b"#"),
                (".dat", b"#"),
            ):
                self.assertTrue(plot.with_suffix(extension).read_bytes().startswith(start))
            self.assertIn(f"(plots/{plot.name})", (done.out / "report.md").read_text("utf-8"))
        page = Page(done.out / "report.html")
        self.assertTrue(all(address.startswith("data:") for address in page.addresses))
        inlined = {base64.b64decode(address.split(",")[1]) for address in page.addresses}
        self.assertLessEqual({plot.read_bytes() for plot in plots}, inlined)

    def test_labels_and_folders_stay_text(self):
        label = "<script>`touch made`&#x]]>行"
        shapes = self.write("shapes.csv", f"workload,shape,label\ngemm,8x8x8,{label}\n")
        out = self.folder / 'it\'s "a" `touch made`\n$HOME %s'
        done = self.call(*BRIEF, *CPU, "--shapes", shapes, "--out", out)
        self.assertIn(label, done.stdout)
        page = Page(out / "report.html")
        self.assertIn(label, page.text)
        self.assertEqual(page.tags.count("script"), 1)  # our own
        self.assertIn(label, words_in(out / "plots/device1-error.svg").replace("\u2060", ""))
        self.assertEqual(list(self.folder.rglob("made")), [])

    def test_without_gnuplot_one_line_says_how_to_get_the_plots(self):
        done = self.measure(*CPU, "--gemm", "8x8x8", report=True, env={"PATH": os.devnull})
        advice = [line for line in done.stderr.splitlines() if "gnuplot" in line]
        self.assertEqual(len(advice), 1, done.stderr)
        self.assertIn("gnuplot *.gp", advice[0])
        self.assertIn("8x8x8", Page(done.out / "report.html").text)

        plots = done.out / "plots"
        subprocess.run(["gnuplot", *plots.glob("*.gp")], cwd=plots, check=True)
        self.assertIn("Speedup", words_in(plots / "device1-speedup.svg"))
        self.assertIn("Error", words_in(plots / "device1-error.svg"))
