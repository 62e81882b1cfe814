"""Run some or all of the benchmarks, and print their tables."""

import argparse
import platform
from importlib import import_module

from benchmarks.timing import THREADS

NAMES = ("forest", "terrain", "rain", "imagery", "comparison", "units", "pipeline", "study", "scale")

parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
parser.add_argument("names", nargs="*", help=f"any of {', '.join(NAMES)}; all by default")
names = parser.parse_args().names or NAMES
if unknown := set(names) - set(NAMES):
    parser.error(f"there is no benchmark called {unknown.pop()}")
print(f"{platform.machine()}, {THREADS} threads, Python {platform.python_version()}. Data are synthetic unless named.")
for name in names:
    print(f"\n## {name}\n")
    import_module(f"benchmarks.{name}").main()
