"""Times a replay, with every event made into an object, in turns with replays_unpack.

    python benchmark.py VERSIONS FILE

The peer must be importable as `replay_parser`. Both sides load the definitions for each read.
"""

import importlib
import sys
import timeit

import bigworld

TURNS = 5


def main(versions: str, file: str) -> None:
    peer = importlib.import_module("replay_parser")

    def ours() -> None:
        for _ in bigworld.Replay(file, versions=versions):
            pass

    def theirs() -> None:
        peer.ReplayParser(file, strict=False).get_info()

    turns = [
        [timeit.timeit(it, "gc.enable()", number=1) for it in (ours, theirs)] for _ in range(TURNS)
    ]
    our_best, their_best = map(min, zip(*turns, strict=True))
    ratio = their_best / our_best
    print(
        f"bw {our_best * 1e3:.0f} ms, the peer {their_best * 1e3:.0f} ms: {ratio:.1f} times as fast"
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
