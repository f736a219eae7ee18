"""Kaldi's binary encoding (its base/io-funcs.h and matrix/kaldi-matrix.cc)."""

import struct
from pathlib import Path
from typing import IO

import numpy as np

HEADER = b"\0B"


class Reader:
    """Reads tokens, numbers and matrices in order. Raises ValueError on anything unexpected."""

    def __init__(self, data: bytes) -> None:
        if not data.startswith(HEADER):
            raise ValueError("not in Kaldi's binary form")
        self._data, self._at = data, len(HEADER)

    def token(self) -> str:
        end = self._data.index(b" ", self._at)
        token, self._at = self._data[self._at : end].decode(), end + 1
        return token

    def expect(self, *tokens: str) -> str:
        if (token := self.token()) not in tokens:
            raise ValueError(f"expected {tokens[0]}, found {token[:40]}")
        return token

    def _array(self, dtype: str, count: int) -> np.ndarray:
        array = np.frombuffer(self._data, dtype, count, self._at)
        self._at += array.nbytes
        return array

    def integer(self) -> int:
        self._at += 5  # a size byte, then the value
        return int.from_bytes(self._data[self._at - 4 : self._at], "little", signed=True)

    def real(self) -> float:
        self._at += 1
        return float(self._array("<f4", 1)[0])

    def integers(self) -> list[int]:
        return self._array("<i4", self.integer()).tolist()

    def vector(self) -> np.ndarray:
        dtype = "<f4" if self.expect("FV", "DV") == "FV" else "<f8"
        return self._array(dtype, self.integer())

    def matrix(self) -> np.ndarray:
        dtype = "<f4" if self.expect("FM", "DM") == "FM" else "<f8"
        rows, columns = self.integer(), self.integer()
        return self._array(dtype, rows * columns).reshape(rows, columns)


def append_matrix(ark: IO[bytes], key: str, matrix: np.ndarray) -> int:
    """Write one entry of an archive, and return the offset that an scp file gives for it."""
    ark.write(f"{key} ".encode())
    offset = ark.tell()
    ark.write(HEADER + b"FM " + struct.pack("<bibi", 4, matrix.shape[0], 4, matrix.shape[1]))
    ark.write(matrix.astype("<f4").tobytes())
    return offset


def read_matrix(ark: Path, offset: int) -> np.ndarray:
    """A matrix that `append_matrix` wrote."""
    with ark.open("rb") as file:
        file.seek(offset)
        _, rows, _, columns = struct.unpack("<5xbibi", file.read(15))
        return np.frombuffer(file.read(4 * rows * columns), "<f4").reshape(rows, columns)
