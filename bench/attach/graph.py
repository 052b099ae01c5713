"""Prints its id, and then a line for each round of work.

A line is the round's start, a part, and the whole, in nanoseconds. With `gaps`
the part is what was lost in pauses. Otherwise it is the CPU time in `flurry`,
whose stack changes all the time; the rest is in `grind`, whose stack does not.
"""

import os
import sys
import time


def red3(n: int) -> int:
    return n ^ 5


def red2(n: int) -> int:
    return red3(n) + red3(n - 1)


def red1(n: int) -> int:
    return red2(n) - 1


def blue3(n: int) -> int:
    return n ^ 6


def blue2(n: int) -> int:
    return blue3(n) + blue3(n - 1)


def blue1(n: int) -> int:
    return blue2(n) - 1


def flurry() -> None:
    for n in range(8000):
        red1(n)
        blue1(n)


def grind() -> None:
    total = 0
    for n in range(80000):
        total ^= n


def rounds() -> tuple[int, int]:
    start = time.thread_time_ns()
    flurry()
    middle = time.thread_time_ns()
    grind()
    return middle - start, time.thread_time_ns() - start


def gaps() -> tuple[int, int]:
    start = last = time.perf_counter_ns()
    lost = 0
    while last - start < 100_000_000:
        red1(1)
        now = time.perf_counter_ns()
        if now - last > 3_000:
            lost += now - last
        last = now
    return lost, last - start


print(os.getpid(), flush=True)
while True:
    began = time.monotonic_ns()
    print(began, *(gaps if sys.argv[1] == "gaps" else rounds)(), flush=True)
