"""Does some milliseconds of work for each line of input."""

import difflib
import json
import os
import sys
import textwrap

TEXT = " ".join(str(i * 7919 % 4001) for i in range(1500))


def fib(n: int) -> int:
    return n if n < 2 else fib(n - 1) + fib(n - 2)


def work() -> None:
    fib(20)
    lines = json.loads(json.dumps(textwrap.wrap(TEXT, 30)))
    list(difflib.unified_diff(lines, sorted(lines)))


for _ in sys.stdin:
    work()
    print("turn", os.getpid(), flush=True)
