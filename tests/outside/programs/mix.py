"""Two threads spend their time as 5:3:2, and a third waits."""

import os
import sys
import threading
import time


def burn(seconds):
    stop = time.thread_time() + seconds
    x = 1
    while time.thread_time() < stop:
        for _ in range(3000):
            x = x * 3 % 7 + 1


def half():
    burn(0.0155)


def third():
    burn(0.0093)


def fifth():
    burn(0.0062)


def mix():
    while time.time() < end:
        half()
        third()
        fifth()


def nap():
    time.sleep(100)


end = time.time() + float(sys.argv[1] if sys.argv[1:] else 100)
for function in mix, nap:
    threading.Thread(target=function, daemon=True).start()
print("ready", flush=True)
mix()
# Under -X perf, 3.12 can crash as it ends a daemon thread.
os._exit(0)
