"""For scripts/bench: sets one contender beside the best of its rivals, on each case of a suite."""

import math
import statistics
from pathlib import Path
from typing import Callable, Dict, List, NamedTuple, Sequence, Tuple

SUITES = Path(__file__).resolve().parents[2] / "configs/bench"

Row = Dict[str, str]


class Entrant(NamedTuple):
    impl: str
    precision: str = "fp32"

    def __str__(self) -> str:
        return self.impl if self.precision == "fp32" else f"{self.impl} {self.precision}"


class League(NamedTuple):
    """Our speed over each case's best rival's must reach `mean` (geometric), and `each` always."""

    suite: str
    ours: Entrant
    rivals: Sequence[Entrant]
    mean: float
    each: float
    ceiling_label: str = ""  # the cases with this label must reach this share of the ceiling
    ceiling_share: float = 0


Rounds = Dict[Entrant, List[Row]]  # of one case


def play(league: League, rounds: int, run: Callable[[List[str]], List[Row]]) -> List[Rounds]:
    """The implementations take turns at the whole suite, and then once at NAME-once.ini if there
    is one. `run` gives rows that are all ok."""
    suites = [SUITES / f"{league.suite}.ini"] * rounds
    suites += filter(Path.exists, [SUITES / f"{league.suite}-once.ini"])
    entrants = [league.ours, *league.rivals]
    impls = list(dict.fromkeys(entrant.impl for entrant in entrants))
    cases: Dict[Tuple[str, str], Rounds] = {}
    for suite in suites:
        for impl in impls:
            precisions = ",".join(each.precision for each in entrants if each.impl == impl)
            what = ["--suite", str(suite), "--max-case-time", "inf"]
            for row in run([*what, "--device", "cpu:0", "--impl", impl, "--precision", precisions]):
                case = cases.setdefault((row["label"], row["shape"]), {})
                case.setdefault(Entrant(impl, row["precision"]), []).append(row)
        impls.reverse()
    return list(cases.values())


def speed(rows: Sequence[Row]) -> float:
    """The best round's median. A host can halve a guest's speed for seconds on end, by running two
    of its processors on one core, and that must not pass for one contender's slowness."""
    return max(float(row["gflops"]) for row in rows)


def top_speed(rows: Sequence[Row]) -> float:
    return max(float(row["gflops"]) / float(row["fastest_share"]) for row in rows)


Speed = Callable[[Sequence[Row]], float]


def ratio(league: League, case: Rounds, by: Speed = speed) -> float:
    return by(case[league.ours]) / max(by(case[rival]) for rival in league.rivals)


def mean_ratio(league: League, cases: Sequence[Rounds], by: Speed = speed) -> float:
    return math.exp(statistics.mean(math.log(ratio(league, case, by)) for case in cases))


def ceiling_share(league: League, case: Rounds, by: Speed = speed) -> float:
    ceiling = max(float(row["peak_gflops"]) for rows in case.values() for row in rows)
    return by(case[league.ours]) / ceiling


def print_table(league: League, cases: Sequence[Rounds]) -> None:
    entrants = [league.ours, *league.rivals]
    first = cases[0][league.ours][0]
    print(f"  {first['device']} ({first['driver']}), {first['threads']} threads")
    for rival in league.rivals:
        if rival.impl != league.ours.impl:
            kernels = sorted({case[rival][0]["algorithm"] for case in cases})
            print(f"  {rival}: {cases[0][rival][0]['library']}; {' | '.join(kernels)}")
    width = max(len(case[league.ours][0]["shape"]) for case in cases)
    widths = {entrant: max(len(str(entrant)), 7) + 2 for entrant in entrants}
    names = "".join(f"{entrant!s:>{widths[entrant]}}" for entrant in entrants)
    print(f"  {'GFLOP/s':{width}}{names}  ratio  of ceiling  both at best")
    for case in cases:
        ours = case[league.ours]
        speeds = "".join(f"{speed(case[entrant]):{widths[entrant]}.1f}" for entrant in entrants)
        print(
            f"  {ours[0]['shape']:{width}}{speeds}{ratio(league, case):7.2f}"
            f"{ceiling_share(league, case):12.0%}{ratio(league, case, top_speed):8.2f}"
            f"{ceiling_share(league, case, top_speed):6.0%}  {ours[0]['algorithm']}"
        )
    # Neighbours on a shared host only add time, so this hints at a quiet one. It is not judged.
    print(f"  by each one's fastest sample, the mean is {mean_ratio(league, cases, top_speed):.2f}")


def judge_league(
    league: League, rounds: int, run: Callable[[List[str]], List[Row]]
) -> Tuple[bool, str]:
    """Prints the table. Returns whether the targets are met, and a line that says so."""
    cases = play(league, rounds, run)
    print_table(league, cases)
    mean = mean_ratio(league, cases)
    worst = min(cases, key=lambda case: ratio(league, case))
    met = mean >= league.mean and ratio(league, worst) >= league.each
    text = (
        f"{mean:.2f} x the best of {', '.join(map(str, league.rivals))} over {len(cases)} cases, "
        f"and {ratio(league, worst):.2f} at {worst[league.ours][0]['shape']}"
    )
    target = f"target >= {league.mean} and {league.each}"
    if league.ceiling_label:
        large = [case for case in cases if case[league.ours][0]["label"] == league.ceiling_label]
        share = min(ceiling_share(league, case) for case in large)
        met = met and share >= league.ceiling_share
        text += f"; {share:.0%} of the ceiling on {league.ceiling_label}"
        target += f", and {league.ceiling_share:.0%}"
    return met, f"{text}; {target}"
