"""Two functions, each of which calls its own C function for about 10 us."""

import zlib

DATA = bytes(range(256)) * 100


def first():
    zlib.crc32(DATA)


def second():
    zlib.adler32(DATA)


print("ready", flush=True)
while True:
    first()
    second()
