"""Sleeps in one thread, and spoils that thread's frames from another."""

import ctypes
import random
import sys
import threading
import time

state = []


def descend(depth):
    if depth:
        return descend(depth - 1) + 1
    ctypes.pythonapi.PyThreadState_Get.restype = ctypes.c_void_p
    state.append(ctypes.pythonapi.PyThreadState_Get())
    # After PyObject's header and f_back comes the interpreter's own frame.
    state.append(ctypes.c_void_p.from_address(id(sys._getframe()) + 24).value)
    time.sleep(1000)


threading.Thread(target=descend, args=(200,), daemon=True).start()
while len(state) < 2:
    time.sleep(0.01)
time.sleep(0.1)
print("ready", flush=True)
random.seed(1)
words = (ctypes.c_uint64 * 100).from_address(state[1] - 640)
good = list(words)
while True:
    words[:] = good
    for _ in range(3):
        words[random.randrange(100)] = random.choice(
            [random.getrandbits(64), random.choice(good), *state, 0, 1])
    time.sleep(0.0003)
