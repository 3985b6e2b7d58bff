"""For scripts/bench: our speed over the best peer, on each case of a suite."""

import math
import statistics
from pathlib import Path
from typing import Callable, Dict, List, NamedTuple, Sequence, Tuple

SUITES = Path(__file__).resolve().parents[2] / "configs/bench"

Row = Dict[str, str]


class Implementation(NamedTuple):
    impl: str
    precision: str = "fp32"
    device: str = "cpu:0"

    def __str__(self) -> str:
        words = (self.device, self.impl, self.precision)
        return " ".join(word for word in words if word not in ("cpu:0", "fp32"))


class SuiteRatio(NamedTuple):
    """Our speed over each case's best peer's must reach `mean` (geometric), and `each` always."""

    suite: str
    ours: Implementation
    peers: Sequence[Implementation]
    mean: float
    each: float
    peak_label: str = ""  # the cases with this label must reach this share of the peak
    peak_share: float = 0


Rounds = Dict[Implementation, List[Row]]  # of one case


def measure(
    benchmark: SuiteRatio, rounds: int, run: Callable[[List[str]], List[Row]]
) -> List[Rounds]:
    """The implementations take turns at the whole suite, and then once at NAME-once.ini if there
    is one. `run` gives rows that are all ok."""
    suites = [SUITES / f"{benchmark.suite}.ini"] * rounds
    suites += filter(Path.exists, [SUITES / f"{benchmark.suite}-once.ini"])
    variants = [benchmark.ours, *benchmark.peers]
    runners = list(dict.fromkeys((variant.device, variant.impl) for variant in variants))
    cases: Dict[Tuple[str, str], Rounds] = {}
    for suite in suites:
        for device, impl in runners:
            own = [each for each in variants if (each.device, each.impl) == (device, impl)]
            precisions = ",".join(each.precision for each in own)
            what = ["--suite", str(suite), "--max-case-time", "inf"]
            for row in run([*what, "--device", device, "--impl", impl, "--precision", precisions]):
                case = cases.setdefault((row["label"], row["shape"]), {})
                case.setdefault(Implementation(impl, row["precision"], device), []).append(row)
        runners.reverse()
    return list(cases.values())


def speed(rows: Sequence[Row]) -> float:
    """The best round's median. A host can halve a guest's speed for seconds on end, by running two
    of its processors on one core, and that must not pass for one library's slowness."""
    return max(float(row["gflops"]) for row in rows)


def top_speed(rows: Sequence[Row]) -> float:
    return max(float(row["gflops"]) / float(row["fastest_share"]) for row in rows)


Speed = Callable[[Sequence[Row]], float]


def ratio(benchmark: SuiteRatio, case: Rounds, by: Speed = speed) -> float:
    return by(case[benchmark.ours]) / max(by(case[peer]) for peer in benchmark.peers)


def mean_ratio(benchmark: SuiteRatio, cases: Sequence[Rounds], by: Speed = speed) -> float:
    return math.exp(statistics.mean(math.log(ratio(benchmark, case, by)) for case in cases))


def peak_share(benchmark: SuiteRatio, case: Rounds, by: Speed = speed) -> float:
    peak = max(float(row["peak_gflops"]) for rows in case.values() for row in rows)
    return by(case[benchmark.ours]) / peak


def print_table(benchmark: SuiteRatio, cases: Sequence[Rounds]) -> None:
    variants = [benchmark.ours, *benchmark.peers]
    first = cases[0][benchmark.ours][0]
    threads = f", {first['threads']} threads" if first["threads"] else ""
    print(f"  {first['device']} ({first['driver']}){threads}")
    for peer in benchmark.peers:
        if peer.impl != benchmark.ours.impl:
            kernels = sorted({case[peer][0]["algorithm"] for case in cases})
            print(f"  {peer}: {cases[0][peer][0]['library']}; {' | '.join(kernels)}")
    width = max(len(case[benchmark.ours][0]["shape"]) for case in cases)
    widths = {variant: max(len(str(variant)), 7) + 2 for variant in variants}
    names = "".join(f"{variant!s:>{widths[variant]}}" for variant in variants)
    print(f"  {'GFLOP/s':{width}}{names}  ratio  of peak  both at best")
    for case in cases:
        ours = case[benchmark.ours]
        speeds = "".join(f"{speed(case[variant]):{widths[variant]}.1f}" for variant in variants)
        print(
            f"  {ours[0]['shape']:{width}}{speeds}{ratio(benchmark, case):7.2f}"
            f"{peak_share(benchmark, case):12.0%}{ratio(benchmark, case, top_speed):8.2f}"
            f"{peak_share(benchmark, case, top_speed):6.0%}  {ours[0]['algorithm']}"
        )
    # Neighbours on a shared host only add time, so this hints at a quiet one. It is not judged.
    print(
        f"  by each one's fastest sample, the mean is {mean_ratio(benchmark, cases, top_speed):.2f}"
    )


def judge_suite_ratio(
    benchmark: SuiteRatio, rounds: int, run: Callable[[List[str]], List[Row]]
) -> Tuple[bool, str]:
    """Prints the table. Returns whether the targets are met, and a line that says so."""
    cases = measure(benchmark, rounds, run)
    print_table(benchmark, cases)
    mean = mean_ratio(benchmark, cases)
    worst = min(cases, key=lambda case: ratio(benchmark, case))
    met = mean >= benchmark.mean and ratio(benchmark, worst) >= benchmark.each
    text = (
        f"{mean:.2f} x the best of {', '.join(map(str, benchmark.peers))} over {len(cases)} cases, "
        f"and {ratio(benchmark, worst):.2f} at {worst[benchmark.ours][0]['shape']}"
    )
    target = f"target >= {benchmark.mean} and {benchmark.each}"
    if benchmark.peak_label:
        large = [case for case in cases if case[benchmark.ours][0]["label"] == benchmark.peak_label]
        share = min(peak_share(benchmark, case) for case in large)
        met = met and share >= benchmark.peak_share
        text += f"; {share:.0%} of the peak on {benchmark.peak_label}"
        target += f", and {benchmark.peak_share:.0%}"
    return met, f"{text}; {target}"
