"""The work of index.cc, in Python: nearly every step makes an object."""

import sys
import time


def build_index(seed: int) -> int:
    index: dict[str, list[tuple[int, str]]] = {}
    for place in range(200):
        word = f"word {seed + place * 7919}"
        index.setdefault(word, []).append((seed + place, word.upper()))
    return len(index)


for _ in sys.stdin:
    start = time.process_time()
    for each in range(500):
        build_index(each)
    print(time.process_time() - start, flush=True)
