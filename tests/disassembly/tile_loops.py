"""Reads objdump's listing of a kernel object, and judges its innermost loops.

usage: tile_loops.py MULTIPLY_ADD FUNCTION... < listing

Each function must have a loop over a full tile, made of instructions that match MULTIPLY_ADD, and
no such loop may keep a vector on the stack.
"""

from __future__ import annotations

import re
import sys
from collections.abc import Iterator

TILE_SUMS = 24
JUMP = re.compile(r"(j\w+|b|b\.\w+|[ct]bn?z)\s.*?([0-9a-f]+) <")
SPILL = re.compile(r"zmm.*\(%r[sb]p\)|\(%rsp\).*zmm|-0x\w+\(%rbp\).*zmm|\b[qvdsh]\d+\b.*\[sp")


def functions_in(listing: str) -> dict[str, dict[int, str]]:
    functions: dict[str, dict[int, str]] = {}
    code: dict[int, str] = {}
    for line in listing.splitlines():
        start = re.match(r"[0-9a-f]+ <(\w+)", line)
        instruction = re.match(r" *([0-9a-f]+):\t(.*)", line)
        if start:
            code = functions.setdefault(start[1], {})
        elif instruction:
            code[int(instruction[1], 16)] = instruction[2]
    return functions


def innermost_loops(code: dict[int, str]) -> Iterator[list[str]]:
    since_jump: dict[int, str] = {}
    for address, instruction in code.items():
        since_jump[address] = instruction
        jump = JUMP.match(instruction)
        if jump:
            top = int(jump[2], 16)
            if top in since_jump:
                yield [text for at, text in since_jump.items() if at >= top]
            since_jump = {}


def main(multiply_add: str, *names: str) -> int:
    functions = functions_in(sys.stdin.read())
    failures = 0
    for name in names:
        full = []
        for loop in innermost_loops(functions.get(name, {})):
            sums = sum(bool(re.match(multiply_add, instruction)) for instruction in loop)
            if sums > 0 and sums % TILE_SUMS == 0:
                spills = sum(bool(SPILL.search(instruction)) for instruction in loop)
                print(f"{name}: {sums} multiply-adds in {len(loop)} instructions, {spills} spills")
                full.append(spills)
        failures += not full or any(full)
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
