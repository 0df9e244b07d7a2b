"""One process of a machine holds a tower, and encodes pictures for the others over a Unix socket."""

import socket
import struct
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from contextlib import suppress
from pathlib import Path

import numpy as np

from annotator.arrays import Floats, Ints

HAS_SOCKETS = hasattr(socket, "AF_UNIX")
PATIENCE_SECONDS = 60.0
"""For an answer from the holder, which may still be loading the tower, or may have been suspended."""
_PICTURES, _ROWS = struct.Struct("4I"), struct.Struct("3I")
"""A message is an array's shape, and then its bytes."""


class Server:
    """The caller holds the lock that goes with `address`, so a socket that is there is a dead process's."""

    def __init__(self, address: Path, submit: Callable[[Sequence[Ints]], Future[list[Floats]]]) -> None:
        address.unlink(missing_ok=True)
        self._listener = socket.socket(socket.AF_UNIX)
        try:
            self._listener.bind(str(address))
            address.chmod(0o600)
            self._listener.listen()
        except OSError:
            self._listener.close()
            raise
        self._submit = submit
        threading.Thread(target=self._accept, daemon=True, name="themetag-gpu").start()

    def close(self) -> None:
        with self._listener, suppress(OSError):
            self._listener.shutdown(socket.SHUT_RDWR)

    def _accept(self) -> None:
        with suppress(OSError):
            while True:
                connection, _ = self._listener.accept()
                threading.Thread(target=self._answer, args=(connection,), daemon=True).start()

    def _answer(self, connection: socket.socket) -> None:
        # Whatever goes wrong, the other process sees the connection end, and looks after itself.
        with connection, suppress(Exception):
            while True:
                pictures = list(_receive(connection, _PICTURES, np.uint8))
                _send(connection, _ROWS, self._submit(pictures).result())


class RemoteTower:
    """Raises ConnectionError if there is no holder or it has gone, and TimeoutError if it is silent."""

    def __init__(self, address: Path) -> None:
        self._connection = socket.socket(socket.AF_UNIX)
        self._connection.settimeout(PATIENCE_SECONDS)
        try:
            self._connection.connect(str(address))
        except FileNotFoundError as error:
            raise ConnectionRefusedError(f"{address} does not exist") from error

    def __del__(self) -> None:
        self._connection.close()

    def encode_images(self, pictures: Sequence[Ints]) -> Floats:
        try:
            _send(self._connection, _PICTURES, pictures)
            return _receive(self._connection, _ROWS, np.float32)
        except TimeoutError:
            raise TimeoutError("the process that holds it does not answer") from None


def _send(connection: socket.socket, header: struct.Struct, arrays: Sequence[np.ndarray]) -> None:
    connection.sendall(header.pack(len(arrays), *arrays[0].shape))
    for array in arrays:  # Joining them would be one more copy, with the interpreter's lock held.
        connection.sendall(array.data)


def _receive(connection: socket.socket, header: struct.Struct, dtype: type) -> np.ndarray:
    _fill(connection, memoryview(shape := bytearray(header.size)))
    array: np.ndarray = np.empty(header.unpack(shape), dtype)
    _fill(connection, array.data.cast("B"))
    return array


def _fill(connection: socket.socket, rest: memoryview) -> None:
    while rest:
        if not (count := connection.recv_into(rest, 0, socket.MSG_WAITALL)):
            raise ConnectionResetError("the process that held it has ended")
        rest = rest[count:]
