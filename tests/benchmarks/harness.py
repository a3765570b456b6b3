"""What the benchmarks share: a clock, a fresh process for each measure of memory, and a command line."""

import argparse
import re
import time
import warnings
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import pandas as pd


def seconds(call, repeats=1):
    """The least wall time of a call."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return min(times)


def peak_megabytes():
    """The most memory that this process has held (Linux)."""
    return int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1]) / 1024


def alone(function, *arguments):
    """Call a function in a new process, whose peak memory is then its own."""
    with ProcessPoolExecutor(1, get_context("spawn"), warnings.simplefilter, ("ignore",)) as pool:
        return pool.submit(function, *arguments).result()


def show(title, rows, digits=3):
    """Print a dict of rows as a table."""
    table = pd.DataFrame(rows).T.infer_objects().round(digits)
    print(f"\n{title}\n{table.to_string(na_rep='')}", flush=True)


def main(description, parts, **options):
    """Run the parts named on the command line, or all of them. Each option is given as (default, help)."""
    names = {part.__name__: part for part in parts}
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of {', '.join(names)}; default all")
    for name, (default, purpose) in options.items():
        parser.add_argument(
            f"--{name}", type=Path if default is None else type(default), default=default, help=purpose
        )
    args = parser.parse_args()
    if not set(args.parts) <= set(names):
        parser.error(f"the parts are {', '.join(names)}")
    warnings.simplefilter("ignore")
    for name in args.parts or names:
        names[name](args)
