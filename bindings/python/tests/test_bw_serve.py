"""Against `bw serve`, which prints calls and passes moves on."""

import traceback
import unittest
from concurrent.futures import ThreadPoolExecutor
from typing import Any, ClassVar

from bigworld import Client, Entity, SendError

from .servers import RES, Server, bw_serve, until


class WithBwServe(unittest.TestCase):
    server: ClassVar[Server]

    @classmethod
    def setUpClass(cls) -> None:
        cls.server = cls.enterClassContext(bw_serve("--player", "Avatar", "--guests"))

    def play(self, user: str, transport: str = "udp") -> Entity:
        client = self.server.connect(user, transport=transport)
        self.addCleanup(client.run)
        self.addCleanup(client.log_off)
        until(lambda: client.player and client.player.is_in_world, client)
        assert client.player
        return client.player

    def test_calls_reach_the_server_on_each_transport(self) -> None:
        for transport in ["udp", "tcp", "websocket"]:
            player = self.play(transport, transport)
            player.base.whisper("Åsa", "hi")
            player.cell.equip({"kind": 3, "wear": 0.5})
            player.cell.equip(None)
            player.client.log_off()
            player.client.run()
            lines = (line for line in self.server.output if line.startswith(f"{transport}: "))
            self.assertIn("plays", next(lines))
            self.assertIn('base.whisper ["Åsa","hi"]', next(lines))
            self.assertIn('cell.equip [{"kind":3,"wear":0.5}]', next(lines))
            self.assertIn("cell.equip [null]", next(lines))

    def test_other_threads_may_call_while_one_updates(self) -> None:
        player = self.play("threads")
        with ThreadPoolExecutor(4) as pool:
            running = pool.submit(player.client.run)
            list(pool.map(lambda number: player.base.whisper("a", str(number)), range(12)))
            player.client.log_off()
            running.result()
        lines = (line for line in self.server.output if "base.whisper" in line)
        heard = {next(lines).split('"')[-2] for _ in range(12)}
        self.assertEqual(heard, {str(number) for number in range(12)})

    def test_a_move_is_seen_by_another_client(self) -> None:
        mover, watcher = self.play("mover"), self.play("watcher").client
        until(lambda: mover.id in watcher.entities, mover.client, watcher)
        seen = watcher.entities[mover.id]
        mover.move_to((3, 0, 4), (1.5, 0, 0))
        self.assertEqual(mover.position, (3, 0, 4))
        until(lambda: [round(it) for it in seen.position] == [3, 0, 4], mover.client, watcher)
        self.assertAlmostEqual(seen.direction[0], 1.5, delta=0.05)
        with self.assertRaisesRegex(SendError, "does not control"):
            seen.move_to((0, 0, 0))

    def test_mistakes_raise_the_usual_exceptions(self) -> None:
        player = self.play("clumsy")
        loop: list[Any] = []
        loop.append(loop)
        self.assertRaisesRegex(AttributeError, "no cell method", player.cell.fly)
        self.assertRaisesRegex(AttributeError, "no property 'wings'", lambda: player.wings)
        self.assertRaisesRegex(TypeError, "from 0 to 255", player.cell.dropItem, 256)
        self.assertRaisesRegex(TypeError, "cannot send a set", player.cell.say, {1})
        self.assertRaisesRegex(ValueError, "too deeply", player.cell.say, loop)
        self.assertRaisesRegex(SendError, "too long", player.cell.say, "a" * 5000)
        with self.assertRaisesRegex(ValueError, "no client type 'Entity'"):
            Client(RES, self.server.key, [Entity])
        with self.assertRaisesRegex(ValueError, "warships"):
            Client(RES, self.server.key, dialect="worships")

    def test_an_exception_surfaces_with_its_traceback_and_loses_no_event(self) -> None:
        class Avatar(Entity):
            def on_become_player(self) -> None:
                self.stumble()

            def stumble(self) -> None:
                raise KeyError("oops")

        client = self.server.connect("thrower", Avatar)
        try:
            until(lambda: False, client)
        except KeyError as error:
            names = [frame.name for frame in traceback.extract_tb(error.__traceback__)]
        self.assertEqual(names[-2:], ["on_become_player", "stumble"])
        until(lambda: client.of(Avatar), client)

    def test_a_refused_login_raises(self) -> None:
        with bw_serve("--player", "Avatar") as server:
            self.assertRaisesRegex(ConnectionError, "could not log on", server.connect("x").run)
