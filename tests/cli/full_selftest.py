"""Runs `selftest --full` on a small suite, and unpacks what it leaves."""

import tarfile

SUITE = "min-time = 0\nmax-time = 0\n[small]\ngemm = 32x16x64\nqr = 40x24\n"


def run_full(test, *arguments, env=None, **options):
    """The result has `files`: the archive's members by name, as bytes."""
    out = test.folder / "private folder"
    chosen = ("--suite", test.write("small.ini", SUITE), "--out", out, *arguments)
    env = {"FP16BENCH_SELFTEST_KERNELS": "0", **(env or {})}
    done = test.call("selftest", "--full", *chosen, env=env, **options)
    (path,) = out.iterdir()
    test.assertIn(str(path), done.stderr)
    with tarfile.open(path) as archive:
        done.files = {
            member.name.split("/", 1)[1]: archive.extractfile(member).read() for member in archive
        }
    test.assertEqual(done.files["selftest.md"].decode(), done.stdout)
    return done
