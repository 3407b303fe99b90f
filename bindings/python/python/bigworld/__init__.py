"""Reads the replays of BigWorld games and their messages, and connects to BigWorld servers."""

from ._native import Definitions, Event, Global, Replay, ReplayError, SendError, Versions, unpack
from .client import Client
from .entity import Entity, Mailbox

__all__ = [
    "Client",
    "Definitions",
    "Entity",
    "Event",
    "Global",
    "Mailbox",
    "Replay",
    "ReplayError",
    "SendError",
    "Versions",
    "unpack",
]
