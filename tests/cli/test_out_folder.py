"""--out: we replace or remove only what we wrote."""

import os
import resource
import shutil
import subprocess
import time
from pathlib import Path

from arrays import npy
from resuming import BackgroundTest
from support import BRIEF, CPU, PROGRAM, ROOT

PREDICT = ("predict", "--gpu", "p100", "--gemm", "64x64x64", "--precision", "fp32,fp16")
NO_PLOTS = {"PATH": os.devnull}
ADDITIONS = ("notes.txt", "plots/trend-2025.png", "plots/trend-3.svg", "tables/device7-speed.tex")


def snapshot(folder):
    return {
        str(path.relative_to(folder)): path.read_bytes() if path.is_file() else None
        for path in folder.rglob("*")
    }


class FolderTest(BackgroundTest):
    def setUp(self):
        super().setUp()
        self.out = self.folder / "run"

    def put(self, name, content="mine\n"):
        (self.out / name).parent.mkdir(parents=True, exist_ok=True)
        (self.out / name).write_text(content)

    def assert_in_the_way(self, command, name):
        before = snapshot(self.out)
        self.assert_refused((*command, "--out", "run"), f"run/{name} is not as fp16bench wrote it")
        self.assertEqual(snapshot(self.out), before)

    def redraw(self, *arguments, env=NO_PLOTS):
        return self.call("report", *(arguments or ["run"]), "--out", "run", env=env)

    def assert_edit_is_refused(self, command, name, edit):
        path = self.out / name
        original = path.read_bytes()
        with self.subTest(name):
            path.write_bytes(edit(original))
            self.assert_in_the_way(command, name)
        path.write_bytes(original)

    def assert_backed_up(self, done, backup, files):
        lines = [line for line in done.stderr.splitlines() if "backup" in line]
        self.assertEqual(len(lines), 1, done.stderr)
        self.assertIn(f"run/{backup};", lines[0])
        self.assertEqual({name: (self.out / backup / name).read_bytes() for name in files}, files)

    def assert_additions_outlive_a_redraw(self):
        for name in ADDITIONS:
            self.put(name)
        self.redraw()
        for name in ADDITIONS:
            self.assertEqual((self.out / name).read_text(), "mine\n")


class Foreign(FolderTest):
    def test_a_file_under_one_of_our_names_is_refused(self):
        for name in "ab":
            self.call(*PREDICT, "--no-report", "--out", name)
        report = ("report", "a")
        run = (*CPU, *BRIEF, "--gemm", "8x8x8")
        parts = ("report.tex", "report.md", "tables/summary.tex", "plots/device1-error.png")
        others = ("plots", "analysis.csv", "keep-fp32.txt", "fp16bench.files")
        for command, names in [
            (report, parts + others),
            (PREDICT, (*parts, *others, "fp16bench.plan")),
            ((*run, "--resume"), ("report.html", "analysis.csv", "fp16bench.plan")),
            ((*run, "--no-report"), ("analysis.csv", "fp16bench.plan")),
            (("compare", "a", "b"), ("compare.md", "compare.xml", "benchmark.json")),
        ]:
            for name in names:
                with self.subTest(command=command, name=name):
                    shutil.rmtree(self.out, ignore_errors=True)
                    self.put(name)
                    self.assert_in_the_way(command, name)

    def test_a_table_that_was_copied_from_a_report(self):
        self.call(*PREDICT, "--out", "a", env=NO_PLOTS)
        self.put("tables/summary.tex", (self.folder / "a/tables/summary.tex").read_text())
        self.assert_in_the_way(("report", "a"), "tables/summary.tex")

    def test_links_folders_and_pipes(self):
        self.out.mkdir()
        for name, make, remove in [
            ("report.md", lambda path: path.symlink_to("../nothing"), os.unlink),
            ("tables", lambda path: path.symlink_to(self.folder), os.unlink),
            ("fp16bench.plan", lambda path: path.symlink_to("../nothing"), os.unlink),
            ("report.tex", os.mkdir, os.rmdir),
            ("report.html", os.mkfifo, os.unlink),
        ]:
            make(self.out / name)
            self.assert_refused((*PREDICT, "--out", "run"), name)
            remove(self.out / name)

    def test_every_name_of_a_run_s_report_is_checked_before_it_runs(self):
        self.write("l.csv", "shape,count\n64x64x64,2\n64x64x128,3\n64x64x255,4\n")
        command = ("predict", "--gpu", "p100,v100", "--shapes", "l.csv", "--no-error")
        self.call(*command, "--out", "a", env=NO_PLOTS)
        for path in (self.folder / "a").glob("*/*.tex"):
            name = str(path.relative_to(self.folder / "a"))
            self.put(name)
            self.assert_in_the_way(command, name)
            (self.out / name).unlink()


class Ours(FolderTest):
    def test_edits_and_additions(self):
        self.call(*PREDICT, "--out", "run", env=NO_PLOTS)
        for name in ("report.html", "tables/summary.tex", "plots/summary.gp"):
            for command in (("report", "run"), (*PREDICT, "--resume")):
                self.assert_edit_is_refused(command, name, lambda t: t.replace(b"1", b"2", 1))
        shutil.copy(self.out / "tables/device1-speed.tex", self.out / "tables/device2-speed.tex")
        shutil.copy(self.out / "plots/summary.gp", self.out / "plots/device2-error.gp")
        self.assert_additions_outlive_a_redraw()
        self.assertTrue((self.out / "tables/device2-speed.tex").exists())
        self.assertTrue((self.out / "plots/device2-error.gp").exists())
        self.assertEqual(list(self.out.glob("backup*")), [])

    def test_stale_files_go_from_a_copy_unless_they_were_edited(self):
        self.call(*PREDICT, "--gpu", "v100", "--out", "first", env=NO_PLOTS)
        self.out.mkdir()
        subprocess.run("cp -r first/* run", shell=True, cwd=self.folder, check=True)
        edited = self.out / "plots/device2-error.gp"
        edited.write_text(edited.read_text().replace("Arial", "Times"))
        for _ in range(2):
            self.redraw("run", "--device", "p100")
            self.assertEqual(list(self.out.glob("*/device2-*")), [edited])

    def test_pictures_that_were_drawn_afterwards(self):
        if not shutil.which("gnuplot"):
            self.skipTest("there is no gnuplot")
        self.call(*PREDICT, "--out", "run", env=NO_PLOTS)
        for _ in range(2):
            subprocess.run("gnuplot *.gp", shell=True, cwd=self.out / "plots", check=True)
            self.redraw(env={})
        self.assertTrue((self.out / "plots/summary.pdf").exists())

    def test_an_author_s_picture_beside_our_script_is_backed_up(self):
        self.call(*PREDICT, "--gpu", "v100", "--out", "run", env=NO_PLOTS)
        self.put("backup-1")
        for backup, names in [
            ("backup-2", ("plots/summary.svg", "plots/device2-error.png")),
            ("backup-3", ("plots/summary.svg",)),
        ]:
            for name in names:
                self.put(name, backup)
            done = self.redraw("run", "--device", "p100")
            self.assert_backed_up(done, backup, dict.fromkeys(names, backup.encode()))
        self.assertNotIn("backup", self.redraw().stderr)

    def test_a_report_that_is_killed(self):
        self.call(*PREDICT, "--gpu", "v100", "--out", "run", env=NO_PLOTS)
        whole = snapshot(self.out)
        for delay_ms in range(0, 40, 4):
            cards = "p100" if delay_ms % 8 else "v100"
            command = ("report", "run", "--device", cards, "--out", "run")
            process = self.start(PROGRAM, *command, env=NO_PLOTS)
            time.sleep(delay_ms / 1000)
            process.kill()
            self.assertIn(process.wait(), (0, -9))
        self.redraw()
        visible = {name for name in snapshot(self.out) if not name.endswith("-fp16bench.files")}
        self.assertEqual(visible, set(whole))


class NoRoom(FolderTest):
    def assert_fails(self, limit, size, *command, cause):
        done = self.call(
            *command, code=1, preexec_fn=lambda: resource.setrlimit(limit, (size, size))
        )
        self.assertIn(cause, done.stderr)
        self.assertNotIn("gnuplot", done.stderr)

    def test_a_full_disk_is_no_bad_input(self):
        self.call(*PREDICT, "--no-report", "--out", "a")
        self.write("a.npy", npy((64, 64), [1] * 4096))
        for command in (("report", "a"), (*PREDICT, "--qr", "a.npy")):
            self.assert_fails(resource.RLIMIT_FSIZE, 8192, *command, cause="File too large")

    def test_nor_is_a_lack_of_memory(self):
        if b"__asan_init" in Path(PROGRAM).read_bytes():
            self.skipTest("the sanitizer needs more memory than the limit")
        self.call(*PREDICT, "--no-report", "--out", "a")
        header, rows = (self.folder / "a/predicted.csv").read_text().split("\n", 1)
        self.write("big.csv", f"{header}\n{rows * 10000}")
        for command in (("report", "big.csv"), ("compare", "big.csv", "a"), ("--like", "big.csv")):
            self.assert_fails(resource.RLIMIT_DATA, 16 << 20, *command, cause="memory")


class Released(FolderTest):
    """A run, with its report and a comparison, as version 0.2.0 wrote them."""

    def setUp(self):
        super().setUp()
        archive = ROOT / "tests/released/folder.tar.gz"
        subprocess.run(["tar", "-xzf", archive], cwd=self.folder, check=True)
        self.call(*PREDICT, "--gpu", "v100", "--no-report", "--out", "new")

    def test_it_is_redrawn(self):
        self.call("compare", "run", "new", "--out", "run")
        self.assert_additions_outlive_a_redraw()
        self.assertFalse((self.out / "plots/summary.png").exists())

    def test_no_edit_is_lost_where_times_say_nothing(self):
        names = ("report.md", "report.html", "report.tex", "tables/summary.tex")
        for name in (*names, "plots/summary.gp", "plots/summary.dat", "plots/summary.svg"):
            head, _, tail = (self.out / name).read_bytes().rpartition(b"fp32")
            (self.out / name).write_bytes(head + b"fp16" + tail)
        self.put("plots/summary.png")
        before = {name: text for name, text in snapshot(self.out).items() if text}
        for name in before:
            os.utime(self.out / name, (0, 0))
        files = {name: text for name, text in before.items() if "/" in name or name in names}
        self.assert_backed_up(self.redraw(), "backup-1", files)
        self.assertNotIn("backup", self.redraw().stderr)

        files = {name: before[name] for name in ("compare.md", "compare.xml", "benchmark.json")}
        self.assert_backed_up(self.call("compare", "run", "new", "--out", "run"), "backup-2", files)

    def test_a_file_that_never_was_ours_is_refused(self):
        for name in ("report.md", "report.tex", "tables/summary.tex"):
            self.assert_edit_is_refused(("report", "run"), name, lambda _: b"mine\n")
        self.assert_edit_is_refused(("compare", "run", "new"), "compare.md", lambda _: b"mine\n")

    def test_a_report_without_its_run(self):
        for name in ("predicted.csv", "fp16bench.plan"):
            (self.out / name).unlink()
        files = {"report.md": (self.out / "report.md").read_bytes()}
        self.assert_backed_up(self.redraw("new"), "backup-1", files)

    def test_a_plot_without_points(self):
        (self.out / "plots/summary.dat").write_text("")
        self.redraw()
        self.assertIn("# Columns", (self.out / "plots/summary.dat").read_text())

    def test_a_stale_script_is_backed_up(self):
        name = "plots/device1-error-by-speed.gp"
        files = {name: (self.out / name).read_bytes()}
        self.call(*PREDICT[:4], "200000x200000x200000", "--no-report", "--out", "plain")
        self.assert_backed_up(self.redraw("plain"), "backup-1", files)
        self.assertFalse((self.out / name).exists())

    def test_after_it_was_killed(self):
        os.truncate(self.out / "report.html", 8192)
        os.truncate(self.out / "report.tex", 0)
        shutil.rmtree(self.out / "tables")
        for path in self.out.glob("plots/*.tex"):
            path.unlink()
        self.redraw()
        self.assertIn("</html>", (self.out / "report.html").read_text())
