"""The corpus's matches, against results that were worked out with another reader."""

import json
import sys
import tempfile
import threading
import unittest
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from bigworld import Replay, ReplayError, Versions

from .servers import CHECKOUT

CORPUS = CHECKOUT.parent / "shared/corpus/replays"
SHIPS = CORPUS / "warships-13.8.0.wowsreplay"
VERSIONS = CORPUS / "versions/warships"


class BadFiles(unittest.TestCase):
    def test_the_cause_is_named(self) -> None:
        self.assertRaises(FileNotFoundError, Replay, "no such file")
        self.assertRaisesRegex(ReplayError, "this is no replay", Replay, __file__)


@unittest.skipUnless(CORPUS.exists(), "needs the corpus")
class Corpus(unittest.TestCase):
    def test_every_match_gives_its_expected_results_on_any_thread(self) -> None:
        def check(path: Path) -> None:
            expected = json.loads(path.read_text())
            replay = Replay(CORPUS / expected["file"], res=CORPUS / expected["res"])
            self.assertEqual([replay.game, replay.version], [expected["game"], expected["version"]])
            events = list(replay)
            calls = Counter(f"{it.type}.{it.name}" for it in events if it.kind == "method")
            self.assertEqual(calls, expected["calls"])
            positions = {it.entity: it.position for it in events if it.kind == "move"}
            for last in expected["last_positions"]:
                for ours, theirs in zip(
                    positions[last["entity"]] or (), last["position"], strict=True
                ):
                    self.assertAlmostEqual(ours, theirs, places=3)

        with ThreadPoolExecutor(4) as pool:
            self.assertEqual(len(list(pool.map(check, CORPUS.glob("*.expected.json")))), 9)

    def test_the_roster_has_the_names_of_the_metadata(self) -> None:
        members = ["onArenaStateReceived"]
        replay = Replay(SHIPS, versions=VERSIONS, members=members, unpack=True, named_args=True)
        [event] = replay
        texts = {
            it for player in event.args["playersStates"] for _, it in player if type(it) is str
        }
        self.assertLessEqual({it["name"] for it in replay.metadata["vehicles"]}, texts)

    def test_paths_and_parts_rebuild_what_a_slice_of_the_match_holds(self) -> None:
        state: dict[int | None, Any] = {}
        slices = 0
        for event in Replay(SHIPS, versions=VERSIONS, moves=False):
            if event.kind in ("player", "enter"):
                state[event.entity] = event.properties
            elif event.kind == "property":
                *steps, last = (event.name, *(event.path or ()))
                part = state[event.entity]
                for step in steps:
                    part = part[step]
                if isinstance(last, slice):
                    self.assertLessEqual(last.stop, len(part))
                    slices += 1
                part[last] = event.value
        self.assertGreater(slices, 10)

    def test_threads_that_share_a_replay_get_each_event_once(self) -> None:
        versions = Versions(VERSIONS)
        shared = Replay(SHIPS, versions=versions)
        with ThreadPoolExecutor(4) as pool:
            counts = pool.map(lambda _: sum(1 for _ in shared), range(4))
        self.assertEqual(sum(counts), len(list(Replay(SHIPS, versions=versions))))

    def test_reading_lets_other_threads_run(self) -> None:
        replay = Replay(SHIPS, versions=VERSIONS, members=["nothing"])
        go, ran = threading.Event(), []

        def run() -> None:
            go.wait()
            ran.append(True)

        thread = threading.Thread(target=run)
        self.addCleanup(sys.setswitchinterval, sys.getswitchinterval())
        # From here on, this thread keeps the GIL unless the reader gives it up.
        sys.setswitchinterval(1000)
        thread.start()
        go.set()
        self.assertEqual((list(replay), ran), ([], [True]))

    def test_seeking_goes_either_way(self) -> None:
        replay = Replay(SHIPS, versions=VERSIONS)
        times = [event.time for event in replay]
        for seconds in (300, 100):
            replay.seek(seconds)
            self.assertEqual(next(replay).time, min(it for it in times if it > seconds))

    def test_a_cut_off_file_gives_its_events_and_then_raises(self) -> None:
        with tempfile.TemporaryDirectory() as folder:
            cut = Path(folder, "cut")
            cut.write_bytes(SHIPS.read_bytes()[:400_000])
            events: list[object] = []
            with self.assertRaisesRegex(ReplayError, "cut off"):
                events.extend(Replay(cut, versions=VERSIONS))
            self.assertGreater(len(events), 10_000)
            with self.assertRaisesRegex(ReplayError, "no definitions of warships 13.8"):
                Replay(cut, versions=folder)

    def test_the_header_needs_no_definitions(self) -> None:
        replay = Replay(SHIPS)
        self.assertIn("playersPublicInfo", replay.results)
        self.assertRaisesRegex(ReplayError, "give versions or res", next, replay)
