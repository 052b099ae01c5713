"""Prints each function's total and self share, by the threads' own clocks."""

import asyncio
import collections
import os
import random
import sys
import threading
import time

own = collections.Counter()
clock = time.thread_time

# Every function burns in its own frame, for a length that no clock keeps step
# with.
BURN = """
{kind} {name}(turns):
    start = clock()
    for _ in range(int(turns * random.uniform(0.5, 1.5))):
        turns ^= 1
    own["{name}"] += clock() - start
    {then}
"""
random.seed(1)
for kind, name, then in [
    ("def", "leaf", ""),
    ("def", "caller", "leaf(2 * turns)"),
    ("def", "generator", "yield"),
    ("async def", "coroutine", "await asyncio.sleep(0)"),
    ("def", "sort_key", "return 0"),
    ("def", "in_thread", ""),
]:
    exec(BURN.format(kind=kind, name=name, then=then))
work = globals()


def in_kernel(zeros, buffer):
    start = clock()
    for _ in range(random.randrange(50, 150)):
        os.readv(zeros, [buffer])
    own["in_kernel"] += clock() - start


def measured(step, seconds):
    end = clock() + seconds
    while clock() < end:
        step()


def main_step():
    work["caller"](100_000)
    list(work["generator"](150_000))
    loop.run_until_complete(work["coroutine"](150_000))
    sorted([100_000], key=work["sort_key"])
    in_kernel(zeros, buffer)


loop = asyncio.new_event_loop()
zeros = os.open("/dev/zero", os.O_RDONLY)
buffer = bytearray(1 << 20)
seconds = float(sys.argv[1])
thread = threading.Thread(
    target=measured, args=(lambda: work["in_thread"](200_000), seconds / 5))
measured(main_step, seconds * 4 / 5)
thread.start()
thread.join()
whole = sum(own.values())
loop.close()

for name, spent in own.items():
    total = spent + (own["leaf"] if name == "caller" else 0)
    # The C library's readv has that function's time.
    print(name, total / whole, 0 if name == "in_kernel" else spent / whole)
