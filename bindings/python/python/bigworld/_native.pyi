from collections.abc import Sequence
from os import PathLike
from typing import Any, Literal, Self, TypeAlias, final

__all__ = [
    "Connection",
    "Definitions",
    "Event",
    "Global",
    "Replay",
    "ReplayError",
    "SendError",
    "Versions",
    "unpack",
]

_Path: TypeAlias = str | PathLike[str]
_Triple: TypeAlias = tuple[float, float, float]
_Side: TypeAlias = Literal["client", "base", "cell"]
_Kind: TypeAlias = Literal[
    "player", "enter", "leave", "move", "method", "property", "packet", "skipped"
]

class SendError(RuntimeError): ...
class ReplayError(ValueError): ...

@final
class Replay:
    """A replay of Warships, Korabli, Tanks or Warplanes. Iterate over it for its events."""

    def __new__(
        cls,
        path: _Path,
        *,
        versions: _Path | Versions | None = None,
        res: _Path | Sequence[_Path] | None = None,
        types: Sequence[str] | None = None,
        members: Sequence[str] | None = None,
        moves: bool = True,
        raw: bool = False,
        unpack: bool = False,
        named_args: bool = False,
    ) -> Self: ...
    @property
    def game(self) -> Literal["warships", "korabli", "tanks", "warplanes"]: ...
    @property
    def version(self) -> str: ...
    @property
    def metadata(self) -> dict[str, Any]: ...
    @property
    def results(self) -> Any:
        """The battle's results, or None if the file has none."""

    def seek(self, seconds: float) -> None:
        """Makes the next event the first after this time."""

    def __iter__(self) -> Self: ...
    def __next__(self) -> Event: ...

@final
class Versions:
    """A folder with the definitions of many versions of a game. Each is loaded once."""

    def __new__(cls, folder: _Path) -> Self: ...

@final
class Event:
    """Something that happened in a replay. What does not apply to its kind is None."""

    @property
    def kind(self) -> _Kind: ...
    @property
    def time(self) -> float: ...
    @property
    def entity(self) -> int | None: ...
    @property
    def type(self) -> str | None: ...
    @property
    def name(self) -> str | None: ...
    @property
    def args(self) -> Any: ...
    @property
    def path(self) -> tuple[int | str | slice, ...] | None: ...
    @property
    def value(self) -> Any: ...
    @property
    def properties(self) -> dict[str, Any] | None: ...
    @property
    def position(self) -> _Triple | None: ...
    @property
    def direction(self) -> _Triple | None: ...
    @property
    def vehicle(self) -> int | None: ...

@final
class Global:
    """A class or a function that a pickle names. It is never imported or called."""

    @property
    def name(self) -> str: ...
    @property
    def args(self) -> tuple[Any, ...]: ...
    @property
    def state(self) -> Any: ...
    @property
    def items(self) -> Any: ...

def unpack(blob: bytes) -> Any:
    """The content of a pickle, zlib or MessagePack, or else the bytes as they are."""

@final
class Definitions:
    """A game's entity definitions. A type or a member is given by its name or its wire index."""

    def __new__(
        cls,
        res: _Path | Sequence[_Path],
        *,
        dialect: str | None = None,
        self_streaming: Sequence[str] | None = None,
    ) -> Self: ...
    @property
    def digest(self) -> str: ...
    @property
    def type_names(self) -> list[str]: ...
    def decode_method(
        self, entity: str | int, method: str | int, body: bytes, *, side: _Side = "client"
    ) -> tuple[str, list[Any]]: ...
    def encode_method(
        self, entity: str | int, method: str | int, args: Sequence[Any], *, side: _Side = "client"
    ) -> bytes: ...
    def decode_property(
        self, entity: str | int, property: str | int, body: bytes
    ) -> tuple[str, Any]: ...
    def encode_property(self, entity: str | int, property: str | int, value: Any) -> bytes: ...
    def decode_creation(self, entity: str | int, body: bytes) -> dict[str, Any]: ...

@final
class Connection:
    def __new__(cls, definitions: Definitions, public_key: _Path, transport: str) -> Self: ...
    def log_on(self, address: str, user: str, password: str) -> None: ...
    def log_off(self) -> None: ...
    def is_active(self) -> bool: ...
    def is_online(self) -> bool: ...
    def poll(self, seconds: float) -> list[tuple[str, int, str, Any]]: ...
    def call(self, id: int, is_base: bool, method: str, args: Sequence[object]) -> None: ...
    def pose(self, id: int) -> tuple[_Triple, _Triple] | None: ...
    def move_to(self, id: int, position: Sequence[float], direction: Sequence[float]) -> None: ...
