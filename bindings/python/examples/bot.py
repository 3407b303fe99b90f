"""Hunts one wolf in the arena: python bot.py RES KEY_FILE [ADDRESS]"""

import math
import sys

from bigworld import Client, Entity

SPEED = 8.0
REACH = 2.0


class Account(Entity):
    def on_become_player(self) -> None:
        self.base.enterWorld("Ada")


class Monster(Entity):
    def set_health(self, old: int) -> None:
        if self.health < old:
            print(f"{self.name!r} is down from {old} to {self.health}")


class Avatar(Entity):
    rest = 0.0

    def on_update(self, dt: float) -> None:
        wolves = self.client.of(Monster)
        if not (self.is_player and wolves):
            return
        here = self.position
        wolf = min(wolves, key=lambda it: math.dist(here, it.position))
        distance = math.dist(here, wolf.position)
        self.rest -= dt
        if distance > REACH:
            share = min(SPEED * dt / distance, 1)
            self.move_to([a + (b - a) * share for a, b in zip(here, wolf.position, strict=True)])
        elif self.rest <= 0:
            self.rest = 0.3
            wolf.cell.strike(40)

    def set_experience(self, old: int) -> None:
        self.cell.say(f"That was worth {self.experience - old} points")

    def onChat(self, speaker: str, text: str) -> None:
        print(f"{speaker!r} says {text!r}")
        if self.is_player:
            self.client.log_off()


def main(res: str, public_key: str, address: str = "localhost") -> None:
    client = Client(res, public_key, [Account, Avatar, Monster])
    client.log_on(address, "ada", "any password")
    client.run()


if __name__ == "__main__":
    main(*sys.argv[1:])
