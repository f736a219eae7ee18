"""Kaldi's binary encoding (its base/io-funcs.h and matrix/kaldi-matrix.cc)."""

import io
import struct
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import IO

import numpy as np

HEADER = b"\0B"


class Reader:
    """Reads tokens, numbers and matrices in order. Raises ValueError on anything unexpected."""

    def __init__(self, data: bytes, start: int = 0) -> None:
        self._data, self.position = data, start

    def header(self) -> None:
        if not self._data.startswith(HEADER, self.position):
            raise ValueError("not in Kaldi's binary form")
        self.position += len(HEADER)

    def token(self) -> str:
        end = self._data.find(b" ", self.position)
        if end < 0:
            raise ValueError("it ends early")
        token = self._data[self.position : end].decode(errors="replace")
        self.position = end + 1
        return token

    def expect(self, *tokens: str) -> str:
        if (token := self.token()) not in tokens:
            raise ValueError(f"expected {tokens[0]}, found {token[:40]!r}")
        return token

    def _array(self, dtype: str, count: int) -> np.ndarray:
        if not 0 <= count * np.dtype(dtype).itemsize <= len(self._data) - self.position:
            raise ValueError("it ends early")
        array = np.frombuffer(self._data, dtype, count, self.position)
        self.position += array.nbytes
        return array

    def integer(self) -> int:
        start, self.position = self.position, self.position + 5  # a size byte, then the value
        if self.position > len(self._data):
            raise ValueError("it ends early")
        return int.from_bytes(self._data[start + 1 : self.position], "little", signed=True)

    def real(self) -> float:
        self.position += 1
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


def _begin_entry(ark: IO[bytes], key: str) -> int:
    ark.write(f"{key} ".encode())
    offset = ark.tell()
    ark.write(HEADER)
    return offset


def append_matrix(ark: IO[bytes], key: str, matrix: np.ndarray) -> int:
    """Write one entry of an archive, and return the offset that an scp file gives for it."""
    offset = _begin_entry(ark, key)
    ark.write(b"FM " + struct.pack("<bibi", 4, matrix.shape[0], 4, matrix.shape[1]))
    ark.write(matrix.astype("<f4").tobytes())
    return offset


def append_vector(ark: IO[bytes], key: str, vector: np.ndarray) -> int:
    offset = _begin_entry(ark, key)
    ark.write(b"FV " + struct.pack("<bi", 4, len(vector)))
    ark.write(vector.astype("<f4").tobytes())
    return offset


def append_posterior(ark: IO[bytes], key: str, pairs: Sequence[tuple[int, float]]) -> int:
    """Kaldi's Posterior, with one id and its weight in each row."""
    offset = _begin_entry(ark, key)
    ark.write(struct.pack("<bi", 4, len(pairs)))
    for number, weight in pairs:
        ark.write(struct.pack("<bibibf", 4, 1, 4, number, 4, weight))
    return offset


def read_matrix(ark: Path, offset: int) -> np.ndarray:
    """A matrix that `append_matrix` wrote."""
    with ark.open("rb") as file:
        file.seek(offset)
        _, rows, _, columns = struct.unpack("<5xbibi", file.read(15))
        return np.frombuffer(file.read(4 * rows * columns), "<f4").reshape(rows, columns)


def to_archive(matrices: Iterable[np.ndarray]) -> bytes:
    """An archive whose keys count from 0."""
    ark = io.BytesIO()
    for key, matrix in enumerate(matrices):
        append_matrix(ark, str(key), matrix)
    return ark.getvalue()


def from_archive(ark: bytes) -> list[np.ndarray]:
    reader, matrices = Reader(ark), []
    while reader.position < len(ark):
        reader.token()
        reader.header()
        matrices.append(reader.matrix())
    return matrices
