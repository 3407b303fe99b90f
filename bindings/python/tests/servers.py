"""Servers on loopback, from the folder that BW_BUILD names."""

import os
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from bigworld import Client, Entity

CHECKOUT = Path(__file__).resolve().parents[3]
RES = CHECKOUT / "defs-fixtures/arena/res"
BUILD = Path(os.environ.get("BW_BUILD", CHECKOUT / "target/debug"))
ANY_PORT = "127.0.0.1:0"


@dataclass
class Server:
    address: str
    key: Path
    output: IO[str]

    def connect(self, user: str, *classes: type[Entity], transport: str = "udp") -> Client:
        client = Client(RES, self.key, classes, transport)
        client.log_on(self.address, user, "secret")
        return client


@contextmanager
def _start(command: Callable[[Path], list[str | Path]]) -> Iterator[Server]:
    with tempfile.TemporaryDirectory() as folder:
        key = Path(folder, "loginapp.pubkey")
        with subprocess.Popen(command(key), stdout=subprocess.PIPE, text=True) as process:
            try:
                assert process.stdout
                address = process.stdout.readline().removeprefix("listening on ").strip()
                yield Server(address, key, process.stdout)
            finally:
                process.terminate()


@contextmanager
def bw_serve(*options: str) -> Iterator[Server]:
    common: list[str | Path] = [BUILD / "bw", "serve", "-qr", RES, "--listen", ANY_PORT]
    with _start(lambda key: [*common, "--data", key.parent, *options]) as server:
        yield server


@contextmanager
def arena() -> Iterator[Server]:
    with _start(lambda key: [BUILD / "examples/serve", key, ANY_PORT]) as server:
        yield server


def until(condition: Callable[[], object], *clients: Client) -> None:
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        for client in clients:
            client.update(0.01)
