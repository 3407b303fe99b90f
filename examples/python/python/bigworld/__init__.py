"""BigWorld entity behaviour in plain Python classes."""

from ._native import SendError
from .client import Client
from .entity import Entity, Mailbox

__all__ = ["Client", "Entity", "Mailbox", "SendError"]
