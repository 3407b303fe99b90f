"""A connection that hands its events to entity objects."""

import os
import threading
import time
from collections import deque
from collections.abc import Iterable, Sequence
from typing import Any, TypeVar

from ._native import Connection, Definitions
from .entity import Entity, Mailbox

Path = str | os.PathLike[str]
E = TypeVar("E", bound=Entity)


class Client:
    """A client of one server. Entities of a type that has no class are plain `Entity` objects.

    `res` is a resource folder or several, and `transport` is udp, tcp or websocket.
    `dialect` names a publisher's rules for the definitions, and `self_streaming` lists the
    converters that stream themselves. Definitions that need either say so in their error.
    """

    def __init__(
        self,
        res: Path | Iterable[Path],
        public_key: Path,
        classes: Iterable[type[Entity]] = (),
        transport: str = "udp",
        *,
        dialect: str | None = None,
        self_streaming: Sequence[str] | None = None,
    ) -> None:
        roots = [res] if isinstance(res, str | os.PathLike) else list(res)
        definitions = Definitions(roots, dialect=dialect, self_streaming=self_streaming)
        self._connection = Connection(definitions, public_key, transport)
        self._updating = threading.RLock()
        self._classes = {cls.__name__: cls for cls in classes}
        known = definitions.type_names
        for name in self._classes:
            if name not in known:
                names = ", ".join(known)
                raise ValueError(f"there is no client type {name!r}; there are: {names}")
        self._events: deque[tuple[str, int, str, Any]] = deque()
        self._last_update = time.monotonic()
        self.entities: dict[int, Entity] = {}
        self.player: Entity | None = None

    @property
    def is_active(self) -> bool:
        """Whether there is a login or a session, or something left to tell of one."""
        return self._connection.is_active() or bool(self._events)

    def of(self, cls: type[E]) -> list[E]:
        """The entities in the world that are of this class."""
        entities = list(self.entities.values())
        return [it for it in entities if it.is_in_world and isinstance(it, cls)]

    def log_on(self, address: str, user: str, password: str) -> None:
        """Starts to log on. If that fails, a later update raises ConnectionError."""
        self._connection.log_on(address, user, password)
        self._last_update = time.monotonic()

    def log_off(self) -> None:
        """Starts to log off. Queued calls are sent first."""
        self._connection.log_off()

    def update(self, timeout: float = 0.05) -> None:
        """Waits for at most `timeout` seconds, and runs the callbacks of what has happened.

        An exception in a callback is raised from here. The next update goes on after that event.
        """
        with self._updating:
            self._events.extend(self._connection.poll(0 if self._events else timeout))
            while self._events:
                self._dispatch(*self._events.popleft())
            now = time.monotonic()
            dt = now - self._last_update
            self._last_update = now
            for entity in list(self.entities.values()):
                if (entity.is_in_world or entity.is_player) and self._connection.is_online():
                    entity.on_update(dt)

    def run(self) -> None:
        """Updates until the session is over. On any exception it logs off first."""
        try:
            while self.is_active:
                self.update()
        finally:
            self.log_off()
            while self._connection.is_active():
                self._connection.poll(0.05)

    def _dispatch(self, kind: str, id: int, name: str, value: Any) -> None:
        if kind == "error":
            raise ConnectionError(name)
        if kind == "create":
            return self._create(id, name, value)
        entity = self.entities[id]
        match kind:
            case "call":
                _call_if_defined(entity, name, *value)
            case "set":
                old = entity.properties.get(name)
                entity.properties[name] = value
                _call_if_defined(entity, f"set_{name}", old)
            case "become_player":
                self.player = entity
                entity.on_become_player()
            case "enter_world":
                entity.properties = value
                entity.is_in_world = True
                entity.on_enter_world()
            case "leave_world":
                entity._last_pose = (tuple(value[0]), tuple(value[1]))
                entity.is_in_world = False
                entity.on_leave_world()
            case "destroy":
                del self.entities[id]
                if entity.is_player:
                    self.player = None

    def _create(self, id: int, type_name: str, properties: dict[str, Any]) -> None:
        cls = self._classes.get(type_name, Entity)
        entity = self.entities[id] = cls.__new__(cls)
        entity.client = self
        entity._connection = self._connection
        entity.id = id
        entity.type_name = type_name
        entity.properties = properties
        entity.base = Mailbox(self._connection, id, is_base=True)
        entity.cell = Mailbox(self._connection, id, is_base=False)
        cls.__init__(entity)


def _call_if_defined(entity: Entity, name: str, *args: object) -> None:
    # A server must not reach this package's own methods by their names.
    if hasattr(type(entity), name) and not hasattr(Entity, name):
        getattr(entity, name)(*args)
