"""Writes .npy files without NumPy, and shows what the program reads from operands' files."""

import io
import struct
import subprocess
import zipfile

from support import BUILD, ProgramTest

CODES = {"f2": "e", "f4": "f", "f8": "d", "i1": "b", "i4": "i", "i8": "q", "u2": "H", "b1": "?"}


def npy_header(text, version=1):
    length = struct.pack("<H" if version == 1 else "<I", len(text))
    return b"\x93NUMPY" + bytes([version, 0]) + length + text.encode()


def npy(shape, values, descr="<f4", fortran=False, version=1):
    """`values` are in the file's order."""
    text = f"{{'descr': '{descr}', 'fortran_order': {fortran}, 'shape': {tuple(shape)}, }}\n"
    layout = f"{descr[0].replace('|', '<')}{len(values)}{CODES.get(descr[1:], 'd')}"
    return npy_header(text, version) + struct.pack(layout, *values)


def npz(arrays, method=zipfile.ZIP_STORED):
    """As NumPy writes it, with zip64's sizes before each member."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", method) as archive:
        for name, content in arrays.items():
            with archive.open(
                name if "." in name else f"{name}.npy", "w", force_zip64=True
            ) as member:
                member.write(content)
    return buffer.getvalue()


def matrix(rows, descr="<f4"):
    return npy((len(rows), len(rows[0])), [value for row in rows for value in row], descr)


class OperandTest(ProgramTest):
    def stored(self, workload, files):
        """The shape, then each operand's values in the order that kernels get them."""
        done = subprocess.run(
            [BUILD / "tests/print-operands", workload, files],
            cwd=self.folder,
            capture_output=True,
            encoding="utf-8",
            check=False,
        )
        self.assertEqual(done.returncode, 0, done.stderr)
        shape, *lines = done.stdout.splitlines()
        return [shape, *([float(word) for word in line.split()] for line in lines)]
