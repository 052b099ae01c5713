"""For each line of input, works for 40 ms and adds up its clock's gaps."""

import os
import sys
import time


def step(n: int) -> int:
    return len(str(n) + "x")


def spin() -> str:
    start = last = time.perf_counter_ns()
    lost = 0
    while last - start < 40_000_000:
        step(last)
        now = time.perf_counter_ns()
        if 3_000 < now - last < 300_000:
            lost += now - last
        last = now
    return f"{lost} {last - start}"


def descend(depth: int) -> str:
    return descend(depth - 1) + "" if depth else spin()


for _ in sys.stdin:
    print("turn", os.getpid(), descend(20), flush=True)
