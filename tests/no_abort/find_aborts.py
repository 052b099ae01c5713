"""Lists the calls in optimised x86-64 libraries that abort if memory runs out.

usage: find_aborts.py LIBRARY...

The compiler leaves a call in a noexcept function out of that function's table
of call sites, and an exception that meets such a call ends the process. This
finds those that can reach operator new, other than through a pointer.
"""

import bisect
import re
import struct
import subprocess
import sys

THROWS = re.compile(r"operator new(?!.*(nothrow|void\*))|__cxa_rethrow$")
FDE = r"(\w{8}) .* FDE .* pc=(\w+)\.\.(\w+)\n +Augmentation data: +(.*)"
STEP = r" *(\w+):\t(?:addr32 )?(call|j\w+) +\w+ <(.*?)(\+0x\w+)?>$"
# Only a broken mutex or a wrong index gets here, and no lack of memory.
NEVER_CALLED = {
    "std::__throw_system_error(int)",
    "std::__throw_out_of_range_fmt(char const*, ...)",
}
OURS = re.compile(r"tickwell::|^tw_")
OMITTED = 0xFF


def output(*command):
    return subprocess.check_output(command, text=True)


class Sites:
    """Says of a call whether an exception passes it, is caught, or aborts."""

    def __init__(self, library):
        with open(library, "rb") as file:
            self.bytes = file.read()
        sections = output("readelf", "-SW", library)

        def section(name):
            found = re.search(rf" {name} +\S+ +(\w+) (\w+)", sections)
            return int(found[1], 16), int(found[2], 16)

        frames, _ = section(r"\.eh_frame")
        address, offset = section(r"\.gcc_except_table")
        self.functions = []
        records = output("readelf", "--debug-dump=frames", library)
        for place, start, end, pointer in re.findall(FDE, records):
            (distance,) = struct.unpack("<i", bytes.fromhex(pointer))
            if distance != 0:
                # The pointer is 17 bytes into its FDE, and relative to itself.
                table = frames + int(place, 16) + 17 + distance
                self.position = table - address + offset
                sites = self.read_table(int(start, 16))
                self.functions.append((int(start, 16), int(end, 16), sites))
        self.functions.sort()

    def number(self):
        value = shift = 0
        while True:
            byte = self.bytes[self.position]
            self.position += 1
            value |= (byte & 0x7F) << shift
            shift += 7
            if byte < 0x80:
                return value

    def read_table(self, start):
        has_types = self.bytes[self.position + 1] != OMITTED
        self.position += 2
        if has_types:
            self.number()
        self.position += 1
        size = self.number()
        end = self.position + size
        sites = []
        while self.position < end:
            offset, length, _, action = (self.number() for _ in range(4))
            first = start + offset
            sites.append((range(first, first + length), action))
        return sites

    def fate(self, call):
        index = bisect.bisect(self.functions, call, key=lambda f: f[0]) - 1
        if index < 0 or call >= self.functions[index][1]:
            return "passes"
        for addresses, action in self.functions[index][2]:
            if call in addresses:
                return "caught" if action else "passes"
        return "aborts"


def read_calls(library):
    """Returns (caller, callee, fate) for each call, and each jump."""
    sites = Sites(library)
    calls = set()
    caller = None
    code = output("objdump", "-dC", "--no-show-raw-insn", library)
    for line in code.splitlines():
        if heading := re.match(r"\w+ <(.*)>:$", line):
            caller = heading[1]
        elif step := re.match(STEP, line):
            is_call = step[2] == "call"
            fate = sites.fate(int(step[1], 16)) if is_call else "passes"
            calls.add((caller, step[3], fate))
    return calls


def find_aborts(library):
    calls = read_calls(library)
    throwing = set()
    found = {callee for _, callee, _ in calls if THROWS.match(callee)}
    if not found:
        sys.exit(f"{library}: found no call of operator new")
    while found:
        throwing |= found
        passing = {a for a, b, end in calls if b in found and end == "passes"}
        found = passing - throwing - NEVER_CALLED
    return sorted(
        f"{library}: {caller}\n    calls {callee}"
        for caller, callee, fate in calls
        if fate == "aborts" and callee in throwing and OURS.search(caller)
    )


if __name__ == "__main__":
    aborts = [abort for path in sys.argv[1:] for abort in find_aborts(path)]
    sys.exit("\n".join(aborts) or None)
