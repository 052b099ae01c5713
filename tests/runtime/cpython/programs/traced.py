"""Samples other people's code at every line, and prints Python's own view."""

import argparse
import asyncio
import dataclasses
import difflib
import json
import re
import sys

import by_hand


def trace(frame, event, argument):
    if event == "line":
        by_hand.take(None, 1)
        by_hand.drain()
        stack = ""
        while frame:
            name = frame.f_code.co_qualname
            stack = f"{name}:{frame.f_lineno};{stack}"
            frame = frame.f_back
        print(stack)
    return trace


async def pause():
    await asyncio.sleep(0)


async def gather():
    await asyncio.gather(pause(), pause())


def work():
    re.compile(r"(?P<a>x+|y)[^a-f]{2,}")
    list(difflib.unified_diff(list("abcdef"), list("abxdfg")))
    json.dumps({"a": [1, {"b": None}]}, indent=1)
    dataclasses.make_dataclass("Point", ["x", "y"])(1, 2)
    for _ in range(20):
        argparse.Namespace(a=1)
    asyncio.run(gather())
    exec("x = 1\n" * 300 + "\n" * 70000 + "for i in 1, 2:\n" + "\n" * 99
         + " x = 2")


with by_hand.profile():
    sys.settrace(trace)
    work()
    sys.settrace(None)
