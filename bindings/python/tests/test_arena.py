"""Against the arena game, whose server calls methods and sets properties."""

import subprocess
import sys
import unittest
from pathlib import Path
from typing import Any, ClassVar

from bigworld import Entity

from .servers import RES, Server, arena, until


class WithTheArena(unittest.TestCase):
    server: ClassVar[Server]

    @classmethod
    def setUpClass(cls) -> None:
        cls.server = cls.enterClassContext(arena())

    def test_methods_and_properties_arrive_in_order(self) -> None:
        heard: list[object] = []
        sword, axe = {"kind": 3, "wear": 0.5}, {"kind": 4, "wear": 0.25}

        class Account(Entity):
            def __init__(self) -> None:
                heard.append(self.accountName)

            def on_become_player(self) -> None:
                self.base.createCharacter("Åsa", 2)
                self.base.listCharacters()

            def onCharacterList(self, characters: list[dict[str, Any]]) -> None:
                heard.append(characters)
                self.base.enterWorld(characters[0]["name"])

        class Avatar(Entity):
            def on_enter_world(self) -> None:
                if self.is_player:
                    self.cell.equip(sword)

            def set_weapon(self, old: object) -> None:
                heard.append((old, self.weapon))
                self.cell.equip(axe)

        client = self.server.connect("asa", Account, Avatar)
        until(lambda: len(heard) >= 4, client)
        client.log_off()
        characters = [{"name": "Åsa", "role": 2, "level": 1}]
        self.assertEqual(heard[:4], ["asa", characters, (None, sword), (sword, axe)])
        self.assertEqual([it.name for it in client.of(Avatar) if it.is_player], ["Åsa"])

    def test_the_bot_wins_a_fight(self) -> None:
        bot = Path(__file__).parents[1] / "examples/bot.py"
        command = [sys.executable, str(bot), str(RES), str(self.server.key), self.server.address]
        output = subprocess.check_output(command, text=True, timeout=120)
        self.assertIn(" to 0\n", output)
        self.assertTrue(output.endswith("'Ada' says 'That was worth 25 points'\n"), output)
