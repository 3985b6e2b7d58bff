"""Reports name no user, host or folder, and the CSV files write the home folder as ~."""

import csv
import os
import re

from arrays import npy
from onnx_writer import node
from sampling import after_layer
from support import CPU, ProgramTest

HASHES = ("#0123456789abcdef", "#fedcba9876543210")
SECRETS = r"(?i)alice|smith|carol|hush|zeus|hera\b|lab\.example|/home/"


def as_of_0_2_0(row):
    return dict(list(row.items())[: list(row).index("max_time_s") + 1])


class PrivacyTest(ProgramTest):
    def save(self, name, rows):
        with open(self.folder / name, "w", encoding="utf-8", newline="") as file:
            writer = csv.DictWriter(file, list(rows[0]), lineterminator="\n")
            writer.writeheader()
            writer.writerows(rows)

    def published(self, out):
        """Checks every file of a report, and returns its Markdown without escapes."""
        for path in (self.folder / out).rglob("*.*"):
            if path.suffix not in (".csv", ".plan"):
                text = re.sub(r"\\allowbreak\{\}|base64,[^\"]*", "", path.read_text("latin-1"))
                self.assertIsNone(re.search(SECRETS, text), path)
        return (self.folder / out / "report.md").read_text("utf-8").replace("\\", "")


class OtherMachines(PrivacyTest):
    def setUp(self):
        super().setUp()
        self.rows = self.measure(*CPU, "--gemm", "8x8x8", "--precision", "fp32,fp16-acc32").rows

    def report(self, *changes):
        """Each change is made to a copy of the run's rows."""
        self.save("in.csv", [{**row, **change} for change in changes for row in self.rows])
        self.call("report", "in.csv", "--out", "o", env={"PATH": os.devnull})
        return self.published("o")

    def test_many_labels_that_would_become_one_stay_apart(self):
        text = self.report(*({"label": f"/home/alice/{number}/w.npy"} for number in range(13)))
        numbers = {int(number or 1) for number in re.findall(r"w\.npy(?: \((\d+)\))?", text)}
        self.assertEqual(numbers, set(range(1, 14)))

    def test_hosts_are_numbered(self):
        text = self.report(
            {"host": "zeus.lab.example", "system": "Linux 6.1-zeus x86_64", "run_id": "a"},
            {"host": "hera", "driver": "built on HERA", "run_id": "b"},
        )
        for words in ("on host 1", "on host 2", "Linux 6.1-host 1 x86_64", "built on host 2"):
            self.assertIn(words, text)

    def test_compare(self):
        files = f"/home/alice/hush/a.npy{HASHES[0]},b.npy{HASHES[1]}"
        for name, host, status in (("old", "zeus", "ok"), ("new", "hera", "error")):
            change = {"run_id": name, "host": host, "status": status, "operands": files}
            change["reason"] = "see /home/alice/log"
            self.save(f"{name}.csv", [{**row, **change} for row in self.rows])
        done = self.call("compare", "old.csv", "new.csv", "--out", "o", code=1)
        for text in (done.stdout, *(path.read_text() for path in self.folder.glob("o/*.*"))):
            self.assertNotRegex(text, SECRETS)
        self.assertIn('from "host 1" to "host 2"', " ".join(done.stdout.split()))

    def test_messages(self):
        ordinary = "1/64 of 3 GFLOP/s, fp32/fp16, I/O, /dev/nvidia0, https://example.org/a/b.txt"
        for message, public in [
            (ordinary, ordinary),
            ("the log is in /home/alice/.cache/x/b.log; see it", "in .../b.log; see it"),
            ("no /mnt/c/Users/Alice Smith/My hush Data/a.npy: gone", "no .../a.npy: gone"),
            ("cannot open 'C:\\Users\\alice\\hush\\k.dll' now", "open '.../k.dll' now"),
            ("in /gpfs2/hush/carol at 5 GB/s", "in ... at 5 GB/s"),
            ("read hush/carol/w.mtx, ../hush and ~/hush/x", "read .../w.mtx, ... and ..."),
            ("alice holds (/home/alice/locks/cpu.lock)", "user holds (.../cpu.lock)"),
            ("PATH=/usr/lib/x:/home/alice/hush/lib", "PATH=/usr/lib/x:..."),
            ("cut short at /home/alic", "cut short at ..."),
        ]:
            with self.subTest(message):
                texts = dict.fromkeys(("reason", "library", "driver", "device_notes"), message)
                text = self.report({**texts, "status": "error", "time_s": ""})
                self.assertGreaterEqual(text.count(public), 4, text)

    def test_commands(self):
        for typed, public in [
            ("-shard 2/4 -out /home/alice/o --Max_Time=1", "--shard 2/4 --max-time=1"),
            ("--gemm 'hush x/A.npy,/a,hush/B.npy:tn' --OUT=hush", "--gemm A.npy,B.npy:tn"),
            ("--model=/home/alice/alice.onnx --dim a/b=2", "--model=user.onnx --dim a/b=2"),
            ("--sample x=hush/x.npy --gpu t4,hush/c.csv", "--sample x=x.npy --gpu t4,c.csv"),
            ("-like /home/alice --suite '/o'\\''hush/s.ini'", "--like DIR --suite s.ini"),
        ]:
            with self.subTest(typed):
                text = self.report({"command": f"fp16bench {typed}"})
                self.assertIn(f"\n    fp16bench {public}\n", text)

    def test_cases_stay_apart(self):
        text = self.report(
            {"operands": f"/home/alice/c#/a.npy{HASHES[0]},hush, too/b.npy{HASHES[0]}"},
            {"operands": f"/home/carol/a.npy{HASHES[1]},b.npy{HASHES[0]}"},
            {"label": "hush runs/1/w.npy"},
            {"label": "/scratch/hush/w.npy"},
            {"label": "/encoder/layer.0/MatMul"},
        )
        for words in ("5 cases", "| w.npy |", "| w.npy (2) |", "| /encoder/layer.0/MatMul |"):
            self.assertIn(words, text)

    def test_labels(self):
        starts = r"""file:///home/x $HOME ${HOME} $SCRATCH ~alice home/alice Users/alice ..\hush
            %USERPROFILE%\hush C:\Users\alice \\zeus\hush /export/home2/alice /gpfs2/alice
            alice@zeus:hush zeus:/hush s3://hush https://lab.example/~alice run-1/home/alice"""
        labels = {f"{start}/hush/m{i}": f"m{i}" for i, start in enumerate(starts.split())}
        labels.update({"by /home/max": "by ...", "on ssh://zeus": "on ...", "alice's": "user's"})
        layers = ("/proj/MatMul", "/net/net.0/Conv", "block1/conv", "q/k/v", "https://a.org/b")
        labels.update(zip(layers, layers))
        text = self.report(*({"label": label} for label in labels))
        for public in labels.values():
            self.assertIn(f"| {public} |", text)

    def test_shards_of_0_2_0_with_one_dash(self):
        self.rows = [as_of_0_2_0(row) for row in self.rows]
        self.assertIn("lack shard 1/3", self.report({"command": "fp16bench -shard 2/3"}))


class Home(PrivacyTest):
    def setUp(self):
        super().setUp()
        self.home = self.folder / "carol"
        self.env = {"HOME": f"{self.home}/", "PATH": os.devnull}
        (self.home / "hush data").mkdir(parents=True)
        a = self.write("carol/hush data/a.npy", npy((2, 2), [1, 2, 3, 4]))
        network = self.write(
            "carol/hush data/net.onnx", after_layer([node("Relu", "h", "y", "act")])
        )
        shapes = self.write("l.csv", f"shape,label\n8x8x8,{a}\n")
        self.options = (*CPU, "--precision", "fp32,fp16-acc32", "--min-time=0", "--max-time=0")
        self.run_it = (*self.options, "--gemm", f"{a},{a}", "--model", network, "--shapes", shapes)

    def call(self, *arguments, **options):
        return super().call(*arguments, env=self.env, **options)

    def test_a_run(self):
        self.call(*self.run_it, "--out", "o")
        self.assertIn("--gemm a.npy,a.npy --model net.onnx", self.published("o"))
        for name in ("results.csv", "analysis.csv", "fp16bench.plan"):
            text = (self.folder / "o" / name).read_text("utf-8")
            self.assertIn("~/hush data/net.onnx#", text)
            self.assertNotIn("carol", text)
        self.assertEqual(self.rows_in(self.folder / "o")[0]["host"], os.uname().nodename)
        self.assertNotIn("[1/", self.call(*self.run_it, "--out", "o", "--resume").stderr)
        again = self.cases("--shapes", "o/results.csv")
        self.assertRegex(again[0]["operands"], "^~/hush data/a.npy#[0-9a-f]+,~/hush")

    def test_a_run_of_0_2_0_with_whole_paths(self):
        self.call(*self.run_it, "--no-report", "--out", "old")
        rows = self.rows_in(self.folder / "old")
        whole = [
            {name: text.replace("~", str(self.home)) for name, text in as_of_0_2_0(row).items()}
            for row in rows
        ]
        self.save("old/results.csv", whole)
        self.call("report", "old", "--out", "old")
        self.published("old")
        self.call(*self.run_it, "--like", "old", "--no-report", "--out", "new")
        self.assertEqual(len(self.rows_in(self.folder / "new")), len(rows))
        self.call("compare", "old", "new", "--threshold", "1e6")

    def test_the_command_has_proper_names(self):
        typed = ("-gemm", "8x8x8", "-shard", "1/4", "--Min_Time=0", "-max_time", "0", "-Resume")
        self.call(*CPU, *typed, "-out", "hush", "--OUT=o", "-no_report")
        self.assertEqual(
            self.rows_in(self.folder / "o")[0]["command"],
            f"fp16bench {' '.join(CPU)} --gemm 8x8x8 --shard 1/4 --min-time=0 --max-time 0 "
            "--no-report",
        )
