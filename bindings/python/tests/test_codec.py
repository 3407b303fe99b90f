"""Single messages and blobs."""

import pickle
import unittest
import zlib
from collections import OrderedDict

from bigworld import Definitions, unpack

from .servers import RES


class Codec(unittest.TestCase):
    def test_messages_go_both_ways_by_name_or_index(self) -> None:
        definitions = Definitions(RES)
        self.assertEqual(definitions.digest, "1D05986063935D0D95E4793A26CA455B")
        body = b"\x07\0\0\0"
        self.assertEqual(definitions.decode_method(0, 0, body), ("pong", [7]))
        self.assertEqual(definitions.encode_method("Account", "ping", [7], side="base"), body)
        sword = {"kind": 3, "wear": 0.5}
        body = b"\x01\x03\0\0\0\0\x3f"
        self.assertEqual(definitions.encode_property("Avatar", "weapon", sword), body)
        self.assertEqual(definitions.decode_property("Avatar", "weapon", body), ("weapon", sword))
        self.assertEqual(definitions.decode_creation("Avatar", b""), {})

    def test_mistakes_raise_the_usual_exceptions(self) -> None:
        definitions = Definitions(RES)
        with self.assertRaisesRegex(KeyError, "Account has no client method 99"):
            definitions.decode_method("Account", 99, b"")
        with self.assertRaisesRegex(ValueError, "needs 4 bytes"):
            definitions.decode_method("Account", "pong", b"\x07")
        with self.assertRaisesRegex(TypeError, "expected an integer"):
            definitions.encode_method("Account", "pong", ["seven"])

    def test_unpacking_gives_what_python_pickled(self) -> None:
        value = {1: [None, True, -(2**70), 0.1], (2, "é"): {"a": ()}}
        for protocol in range(5):
            blob = pickle.dumps(value, protocol)
            self.assertEqual(unpack(blob), value)
            self.assertEqual(unpack(zlib.compress(blob)), value)
        self.assertEqual(unpack(b"\xff plain"), b"\xff plain")

    def test_a_global_is_never_called(self) -> None:
        ordered = unpack(pickle.dumps(OrderedDict(a=1), 2))
        self.assertEqual((ordered.name, ordered.items), ("collections.OrderedDict", {"a": 1}))
        self.assertEqual(repr(unpack(b"csys\nexit\n(K\x01tR.")), 'Global("sys.exit", args=(1,))')
