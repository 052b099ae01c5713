"""Real work that allocates much: Python's parser, on argparse's source."""

import argparse
import ast
import inspect
import sys
import time

source = inspect.getsource(argparse)
for _line in sys.stdin:
    start = time.process_time()
    for _ in range(2):
        ast.dump(ast.parse(source))
    print(time.process_time() - start, flush=True)
