"""Reports on constructed rows and on predictions."""

import csv
import io
import json
import os

from support import ProgramTest

SQUARE, VECTOR = "4096x4096x4096", "8192x1x8192"
PEAKS = {"fp32": 9300, "fp16-acc32": 9300, "fp16": 18600, "tensor-acc32": 74400}
NO_PLOTS = {"PATH": os.devnull}


class RowsTest(ProgramTest):
    def setUp(self):
        super().setUp()
        self.predict("p100", "8x8x8", "--no-error")
        self.blank = dict.fromkeys(self.rows_in(self.folder / "model1", "predicted.csv")[0], "")

    def predict(self, card, shape, *more):
        self.runs += 1
        out = self.folder / f"model{self.runs}"
        done = self.call(
            "predict", "--gpu", card, "--gemm", shape, *more, "--out", out, env=NO_PLOTS
        )
        return " ".join(done.stdout.split()), (out / "report.md").read_text("utf-8")

    def row(self, shape, precision, time, **more):
        return {
            **self.blank,
            "schema": 1,
            "source": "measured",
            "run_id": "a",
            "backend": "cuda",
            "device_id": "cuda:0",
            "device": "Card",
            "impl": "cublas",
            "workload": "gemm",
            "shape": shape,
            "count": 1,
            "inputs": "uniform",
            "scale": 1,
            "seed": 1,
            "precision": precision,
            "cache": "warm",
            "arithmetic": "native",
            "status": "ok",
            "time_s": time,
            "time_low_s": time * 0.99,
            "time_high_s": time * 1.01,
            "peak_gflops": PEAKS[precision],
            "peak_gbps": 550,
            "error": 1e-6 if precision == "fp32" else 3e-4,
            "command": "fp16bench",
            **more,
        }

    def pair(self, shape, precision, wide, half, **both):
        return [self.row(shape, "fp32", wide, **both), self.row(shape, precision, half, **both)]

    def save(self, rows):
        text = io.StringIO()
        writer = csv.DictWriter(text, list(self.blank))
        writer.writeheader()
        writer.writerows(rows)
        return self.write("rows.csv", text.getvalue())

    def output(self, name):
        return (self.folder / "out" / name).read_text("utf-8")

    def says(self, rows, *phrases):
        self.call("report", self.save(rows), "--out", "out", env=NO_PLOTS)
        text = self.output("report.md")
        for phrase in phrases:
            self.assertIn(phrase, text)
        return text

    def beside_fp32(self, precision, time, **more):
        return [self.row(SQUARE, "fp32", 0.016), self.row(SQUARE, precision, time, **more)]

    def summary(self, out="out"):
        return json.loads((self.folder / out / "summary.json").read_text("utf-8"))

    def advice(self, rows):
        """The one entry of summary.json on these rows."""
        self.says(rows)
        (entry,) = self.summary()["advice"]
        return entry
