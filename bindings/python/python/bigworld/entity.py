"""The class that a game's entity classes derive from."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from ._native import Connection

if TYPE_CHECKING:
    from .client import Client

Triple = tuple[float, float, float]


class Mailbox:
    """The exposed methods of an entity's base or cell, under their names in the definitions."""

    def __init__(self, connection: Connection, id: int, is_base: bool) -> None:
        self._connection = connection
        self._id = id
        self._is_base = is_base

    def __getattr__(self, method: str) -> Callable[..., None]:
        if method.startswith("__"):
            raise AttributeError(method)
        return lambda *args: self._connection.call(self._id, self._is_base, method, args)


class Entity:
    """An entity. Its properties are attributes, which are set before `__init__` runs.

    A subclass has its type's name. It may define any client method, and `set_<property>(old)`.
    """

    client: Client
    id: int
    type_name: str
    properties: dict[str, Any]
    base: Mailbox
    cell: Mailbox
    is_in_world = False
    _connection: Connection
    _last_pose: tuple[Triple, Triple] = ((0.0, 0.0, 0.0), (0.0, 0.0, 0.0))

    def __getattr__(self, name: str) -> Any:
        try:
            return vars(self)["properties"][name]
        except KeyError:
            raise AttributeError(f"{type(self).__name__} has no property {name!r}") from None

    def __repr__(self) -> str:
        return f"<{self.type_name} {self.id}>"

    @property
    def is_player(self) -> bool:
        return self.client.player is self

    @property
    def position(self) -> Triple:
        """Where it is now, or where it left the world."""
        return self._pose()[0]

    @property
    def direction(self) -> Triple:
        """Its yaw, pitch and roll."""
        return self._pose()[1]

    def move_to(self, position: Sequence[float], direction: Sequence[float] | None = None) -> None:
        """Moves the player, or another entity that this client controls."""
        self._connection.move_to(self.id, position, direction or self.direction)

    def on_become_player(self) -> None:
        """It is now the player, and its base can be called."""

    def on_enter_world(self) -> None:
        """It has a place, and its cell can be called."""

    def on_leave_world(self) -> None:
        """It is leaving the world."""

    def on_update(self, dt: float) -> None:
        """Runs in each update while it is the player or in the world. `dt` is in seconds."""

    def _pose(self) -> tuple[Triple, Triple]:
        return self._connection.pose(self.id) or self._last_pose
