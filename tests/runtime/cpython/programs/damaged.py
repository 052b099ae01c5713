"""Samples stacks in which one word of a caller's frame has been replaced."""

import ctypes
import gc
import mmap
import random
import sys

import by_hand

gc.disable()
random.seed(1)
with mmap.mmap(-1, 1 << 20) as mapping:
    unmapped = ctypes.addressof(ctypes.c_char.from_buffer(mapping))


def address_of(frame):
    return ctypes.c_size_t.from_address(id(frame) + 24).value


def damage(victims):
    victim = random.choice(victims)
    words = (ctypes.c_size_t * 9).from_address(victim)
    index = random.randrange(9)
    original = words[index]
    garbage = random.choice([
        0, 1, unmapped, random.getrandbits(64), id(words), id(damage.__code__),
        original + 2 * random.randrange(-40, 40), random.choice(victims)])
    take = by_hand.take
    words[index] = garbage
    take(None, 1)
    words[index] = original
    by_hand.drain()


def descend(victims):
    victims = victims + [address_of(sys._getframe())]
    if len(victims) == 6:
        for _ in range(3000):
            damage(victims)
    elif len(victims) % 2:
        descend(victims)
    else:
        list(map(descend, [victims]))


with by_hand.profile():
    descend([])
