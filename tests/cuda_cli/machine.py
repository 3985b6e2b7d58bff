"""A make-believe machine for the program to run on: stand-in cards, libraries and system files."""

import os
import tempfile
from pathlib import Path

from support import BUILD, ProgramTest

STAND_INS = BUILD / "tests" / "cuda"
TOOLKITS = ("13.0", "12.9", "11.8", "10.2")

FMA = ("fp32", "fp16-acc32", "fp16")
TENSOR = ("tensor-acc32", "tensor-acc16")

# Tensor cores take all of these shapes, in every release.
GEMM = ("--gemm", "32x16x64")
CONV = ("--conv", "n=1,c=16,h=6,w=6,k=16,r=2,s=2")
QR = ("--qr", "40x24")
VENDORS = ("--impl", "cublas,cudnn,cusolver")
FRAMEWORKS = ("--impl", "cublas-framework,cudnn-framework")


def libraries(*folders):
    return [path for folder in folders for path in sorted((STAND_INS / folder).glob("lib*"))]


def statuses(rows, **wanted):
    return {row["precision"]: row["status"] for row in select(rows, **wanted)}


def select(rows, **wanted):
    return [row for row in rows if all(row[name] == value for name, value in wanted.items())]


class MachineTest(ProgramTest):
    def install(self, cards, toolkits=("12.9",), fault="", without=()):
        """The driver, NVML and those toolkits, less the files whose names start with `without`."""
        self.root = Path(tempfile.mkdtemp(dir=self.folder))
        folders = []
        for name in ("driver", "nvml", *toolkits):
            folders.append(self.root / name)
            folders[-1].mkdir()
            for path in libraries(name):
                if not path.name.startswith(tuple(without)):
                    (folders[-1] / path.name).symlink_to(path)
        for index, _ in enumerate(cards.split(",") if cards else ()):
            self.put("dev/nvhost-gpu" if cards == "tx1" else f"dev/nvidia{index}", "")
        self.environment = {
            "CUDA_STAND_IN_CARDS": cards,
            "CUDA_STAND_IN_FAULT": fault,
            "FP16BENCH_CUDA_PATH": os.pathsep.join(map(str, folders)),
            "FP16BENCH_SYSTEM_ROOT": str(self.root),
            "FP16BENCH_CACHE_DIR": str(self.root / "cache"),
            "FP16BENCH_SELFTEST_KERNELS": "0",  # each would cost a run of the C++ compiler
            "OCL_ICD_VENDORS": str(self.root / "no-vendors"),
        }

    def install_vendors(self, *arguments, without=(), **options):
        """Without NVRTC, a run spends no time on the peaks."""
        self.install(*arguments, without=["libnvrtc", *without], **options)

    def put(self, name, text):
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)

    def hide_symbol(self, name, symbol):
        """Puts a copy of the library in its place, in which the symbol has another name."""
        path = self.root / name
        image = path.read_bytes()
        self.assertIn(f"{symbol}\0".encode(), image)
        path.unlink()
        path.write_bytes(image.replace(f"{symbol}\0".encode(), f"X{symbol[1:]}\0".encode()))

    def call(self, *arguments, env=None, **options):
        done = super().call(*arguments, env={**self.environment, **(env or {})}, **options)
        self.assertNotIn("stand-in:", done.stderr)
        return done

    def measure_cuda(self, *arguments, **options):
        return self.measure("--backend", "cuda", *arguments, **options)

    def assert_mentions(self, text, *words):
        for word in words:
            self.assertIn(word, text)

    def assert_all_ok(self, rows):
        self.assertTrue(rows)
        failures = [
            (row["impl"], row["shape"], row["precision"], row["status"], row["reason"])
            for row in rows
            if row["status"] != "ok"
        ]
        self.assertEqual(failures, [])
