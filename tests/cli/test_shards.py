"""--shard."""

from itertools import chain

from resuming import essence
from support import BRIEF, CPU, ProgramTest

THREE = ("--gemm=24x9x33", "--conv=n=1,c=4,h=6,w=6,k=4,r=3,s=3", "--qr=30x12", "--gpu=p100")


def listed(cases):
    return sorted(tuple(case.values()) for case in cases)


class Shards(ProgramTest):
    def split(self, count, *arguments):
        return [self.cases(*arguments, f"--shard={i + 1}/{count}") for i in range(count)]

    def test_together_they_have_every_case_once(self):
        whole = listed(self.cases("--suite=pascal"))
        for count in (1, 2, 7):
            self.assertEqual(listed(chain(*self.split(count, "--suite=pascal"))), whole)

    def test_the_split_goes_by_cost_and_not_by_order(self):
        sizes = (8000, 6000, 6001, 8, 9, 10)
        cases = [f"--gemm={size}x{size}x{size}" for size in sizes]
        for order in (cases, cases[::-1]):
            shares = [{int(c["shape"].split("x")[0]) for c in s} for s in self.split(2, *order)]
            self.assertEqual(shares, [{8000}, {6000, 6001, 8, 9, 10}])

    def test_their_rows_are_those_of_one_run_even_with_more_shards_than_cases(self):
        whole = self.measure(*CPU, *THREE).out
        shards = [self.folder / f"shards/{i + 1}" for i in range(4)]
        for shard in shards:
            arguments = (f"--shard={shard.name}/4", "--resume", "--no-report", "--out", shard)
            done = self.call(*CPU, *BRIEF, *THREE, *arguments)
        self.assertEqual(done.stderr, "Shard 4/4 has no cases\n")
        self.assertEqual([len(essence(shard)) for shard in shards], [10, 10, 10, 0])
        self.assertEqual(essence(*shards), essence(whole))
        self.call("report", *shards, "--out=merged")
        for shape in ("24x9x33", "30x12", "3x3"):
            self.assertIn(shape, (self.folder / "merged/report.md").read_text())
        self.call("compare", "--threshold=1000000", whole, "shards")

    def test_a_shard_s_own_report_says_that_it_is_one(self):
        self.call("predict", *THREE, "--shard=2/3", "--out=o")
        self.assertIn("only shard 2/3", (self.folder / "o/report.md").read_text().splitlines()[0])

    def test_a_shard_with_no_cases_still_needs_its_device(self):
        self.measure(*THREE, "--device=cpu:7", "--shard=4/4", code=3)
        self.call("predict", *THREE, "--shard=4/4")

    def test_a_shard_of_cases_that_cannot_run_does_not_fail_the_fleet(self):
        done = self.measure(*CPU, "--gemm=8x8x8", "--qr=9000000x9000000", "--shard=1/2")
        self.assertEqual({row["status"] for row in done.rows}, {"out_of_memory", "unsupported"})

    def test_bad_values(self):
        for text in ("0/2", "3/2", "1", "1/", "/2", "1/0", "1/2/3", "a/b", "-1/2", "1/9999999"):
            with self.subTest(text):
                self.assert_refused((*THREE, f"--shard={text}"), "--shard", text, "from 1 to N")
