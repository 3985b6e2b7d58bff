"""For scripts/bench: python -m conversion.bench NAME, where NAME is a real network or "small".

Prints an indented table for each network, and then a line that sets the outcome beside the targets.
Exits 1 if one is missed.
"""

from __future__ import annotations

import contextlib
import functools
import json
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

from conversion import judge, program, small_networks
from conversion.cache import cached
from conversion.network import ROOT, STORE, Network, sample_files

OURS = "fp16bench"
RIVALS = ("onnxruntime", "common", "common-auto", "autocast")
PYTORCH = ROOT / "build/deps/pytorch/bin/python"
LOG = STORE / "log"

MOST_SIZE = 0.65
MINILM_SECONDS = 30
MINILM_COPIES = 4  # of its file in memory, beside its activations


class Result(NamedTuple):
    conversion: program.Conversion
    judgement: judge.Judgement | None

    @property
    def half_share_if_right(self) -> float | None:
        return self.judgement.half_share if self.judgement and not self.judgement.wrong else None


class Rivals(contextlib.ExitStack):
    """The other converters. Their process starts with the first job, as it is slow to load."""

    COMMAND = (str(PYTORCH), "-m", "conversion.rivals")

    @functools.cached_property
    def versions(self) -> str:
        """Is empty if they are not installed."""
        if not PYTORCH.exists():
            return ""
        done = subprocess.run([*self.COMMAND, "--versions"], capture_output=True, check=False)
        return done.stdout.decode().strip()

    @functools.cached_property
    def process(self) -> subprocess.Popen[str]:
        log, pipe = self.enter_context(LOG.open("w")), subprocess.PIPE
        process = subprocess.Popen(self.COMMAND, stdin=pipe, stdout=pipe, stderr=log, text=True)
        return self.enter_context(process)

    def run(self, name: str, network: Network, reference: judge.Reference) -> Result:
        assert self.process.stdin and self.process.stdout
        with tempfile.TemporaryDirectory() as folder:
            file = Path(folder, network.file.name)
            job = json.dumps([name, str(network.folder), str(file)])
            print(job, file=self.process.stdin, flush=True)
            conversion = program.Conversion(**json.loads(self.process.stdout.readline()))
            return Result(conversion, None if conversion.failure else judge.judge(file, reference))

    def result(self, name: str, network: Network, reference: judge.Reference) -> Result:
        if not self.versions:
            return Result(program.Conversion("not installed; see build/deps/setup.log"), None)
        files = [
            *judge.files_of(network.file),
            *sample_files(network.calibration),
            *sample_files(network.held_out),
            *judge.SOURCES,
            Path(__file__).with_name("rivals.py"),
            Path(__file__).with_name("pytorch.txt"),
        ]
        run = functools.partial(self.run, name, network, reference)
        return cached(f"{network.name} by {name}", files, self.versions + judge.VERSIONS, run)


def our_result(network: Network, reference: judge.Reference) -> Result:
    with tempfile.TemporaryDirectory() as folder:
        conversion = program.convert(network, Path(folder))
        file = program.converted_file(network, Path(folder))
        return Result(conversion, None if conversion.failure else judge.judge(file, reference))


def compare(network: Network, reference: judge.Reference, rivals: Rivals) -> dict[str, Result]:
    results = {OURS: our_result(network, reference)}
    results.update((name, rivals.result(name, network, reference)) for name in RIVALS)
    print(f"  {network.name}")
    for name, (conversion, judgement) in results.items():
        outcome = f"{conversion.seconds:6.2f} s ({conversion.processor_seconds:5.2f})  {judgement}"
        print(f"    {name:12}{outcome if judgement else '  FAILED  ' + conversion.failure}")
    sys.stdout.flush()
    return results


def is_beaten(results: dict[str, Result]) -> bool:
    """A rival need only be right. Our file must also be valid."""
    ours = results[OURS].judgement
    shares = [results[name].half_share_if_right for name in RIVALS]
    our_share = ours.half_share if ours and ours.passed else -1
    return any(share is not None and share > our_share + 1e-6 for share in shares)


def bench_small(rivals: Rivals) -> tuple[bool, str]:
    tables = {}
    with tempfile.TemporaryDirectory() as folder:
        for name in small_networks.RECIPES:
            network = small_networks.build(name, Path(folder))
            reference = judge.reference_for(network.file, [network.held_out])
            tables[name] = compare(network, reference, rivals)
    right = {}
    for name in (OURS, *RIVALS):
        results = [table[name] for table in tables.values()]
        shares = [s for s in (result.half_share_if_right for result in results) if s is not None]
        failed = sum(result.judgement is None for result in results)
        valid = sum(result.judgement.passed for result in results if result.judgement)
        right[name] = len(shares)
        print(
            f"  {name:12}right on {len(shares):2} ({valid} of them valid, with a mean of "
            f"{sum(shares) / max(len(shares), 1):.0%} in half), wrong on "
            f"{len(results) - len(shares) - failed}, no file for {failed}; "
            f"{sum(result.conversion.seconds for result in results):.1f} s in all"
        )
    beaten = [name for name, table in tables.items() if is_beaten(table)]
    return not beaten, (
        f"right on {right[OURS]} of {len(tables)}, and the best rival on "
        f"{max(right[name] for name in RIVALS)}; beaten on {', '.join(beaten) or 'none'}; "
        "target none"
    )


def bench_real(network: Network, rivals: Rivals) -> tuple[bool, str]:
    reference = judge.reference_for(network.file, [network.held_out])
    results = compare(network, reference, rivals)
    conversion, judgement = results[OURS]
    if not judgement:
        return False, f"not converted: {conversion.failure}"
    beaten = is_beaten(results)
    met = judgement.passed and judgement.size_share <= MOST_SIZE and not beaten
    text = (
        f"{judgement}; {'BEATEN' if beaten else 'not beaten'}; "
        f"{conversion.seconds:.1f} s and {conversion.peak_bytes / 1e6:.0f} MB; "
        f"target <= {MOST_SIZE} of the size"
    )
    if network.name == "minilm":
        most_bytes = MINILM_COPIES * reference.file_bytes + reference.activation_bytes
        met = met and conversion.seconds < MINILM_SECONDS and conversion.peak_bytes <= most_bytes
        text += f", {MINILM_SECONDS} s and {most_bytes / 1e6:.0f} MB"
    return met, text


def fetch(network: Network) -> bool:
    if PYTORCH.exists() and not network.folder.exists():
        with LOG.open("a") as log:
            command = [str(PYTORCH), "-m", "conversion.real_networks", str(network.folder)]
            subprocess.run(command, stdout=log, stderr=log, check=False)
    return network.folder.exists()


def bench(name: str, rivals: Rivals) -> tuple[bool, str]:
    network = Network(STORE / "networks" / name)
    if name != "small" and not fetch(network):
        return False, f"not measured: could not get {name}; see {LOG} and build/deps/setup.log"
    print(f"  judged with {judge.VERSIONS}\n  rivals: {rivals.versions or 'not installed'}")
    print("  times are by the clock (and of the processor); the rivals' leave out their imports")
    met, text = bench_small(rivals) if name == "small" else bench_real(network, rivals)
    if not rivals.versions:
        return False, f"{text}; no rival is installed"
    return met, text


def main() -> int:
    STORE.mkdir(parents=True, exist_ok=True)
    with Rivals() as rivals:
        met, text = bench(sys.argv[1], rivals)
    print(text)
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
