"""What released versions wrote or accepted still means the same."""

from pathlib import Path

from support import ProgramTest

RELEASED = Path(__file__).resolve().parents[1] / "released"


def released(name):
    return (RELEASED / name).read_text(encoding="utf-8")


class Released(ProgramTest):
    def test_the_cases_are_the_same(self):
        for option, name, cases in [
            ("--suite", "suite.ini", "suite"),
            ("--shapes", "suite.cases.csv", "suite"),
            ("--shapes", "results.csv", "suite"),
            ("--shapes", "predicted.csv", "suite"),
            ("--shapes", "list.csv", "list"),
        ]:
            with self.subTest(name):
                done = self.call("--dry-run", option, RELEASED / name)
                self.assertEqual(done.stdout, released(f"{cases}.cases.csv"))

    def report(self, path):
        self.call("report", path, "--out", "report", env={"PATH": "/nowhere"})
        return (self.folder / "report/report.md").read_text(encoding="utf-8")

    def test_results_open_whole(self):
        text = self.report(RELEASED)
        for words in ("137 ns", "3.52 us", "1.31 us", "434 ns", "overflow", "P100", "5.71 us"):
            self.assertIn(words, text)

    def test_results_of_0_2_0_open_whole(self):
        text = self.report(RELEASED / "0.2.0")
        for words in ("openblas", "Tesla M40", "Tesla V100 SXM2", "--max-case-time"):
            self.assertIn(words, text)
        self.assertIn("lack shard 1/3", self.report(RELEASED / "0.2.0/shard.csv"))

    def test_results_whose_header_was_sorted_down_open_whole(self):
        lines = released("results.csv").splitlines(keepends=True)
        clean = self.report(self.write("r.csv", "".join(lines)))
        lines.insert(4, lines.pop(0))
        self.assertEqual(self.report(self.write("r.csv", "".join(lines))), clean)
