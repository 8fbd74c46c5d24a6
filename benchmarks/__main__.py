"""Prints the tables of docs/performance.md. It needs Linux, two cores, git, wrk and GNU time."""

import argparse
import time

from benchmarks import commands, library, serving
from benchmarks.common import Plan, prepare

PARTS = {
    "quotes": serving.quotes,
    "batches": serving.batches,
    "scripts": commands.against_scripts,
    "workbooks": commands.workbooks,
    "training": commands.training,
    "page": library.training_from_the_page,
    "peers": serving.against_peers,
    "routes": serving.each_route,
    "commands": commands.each_command,
    "calls": library.each_call,
}

parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
parser.add_argument("parts", nargs="*", metavar="PART", help=f"Any of {', '.join(PARTS)}. By default, all.")
parser.add_argument("--turns", type=int, default=Plan.turns, help="Each figure is the median of this many.")
parser.add_argument("--seconds", type=int, default=Plan.seconds, help="The length of a server's turn.")
parser.add_argument("--smoke", action="store_true", help="One turn on small files, only to see that all runs.")
given = parser.parse_args()
if unknown := set(given.parts) - set(PARTS):
    parser.error(f"there is no part {', '.join(unknown)}")

prepare()
plan = Plan(turns=1, seconds=1, most_rows=300) if given.smoke else Plan(given.turns, given.seconds)
for part in given.parts or PARTS:
    started = time.monotonic()
    PARTS[part](plan)
    print(f"\n({part} took {time.monotonic() - started:.0f} s{'; these are not figures' * given.smoke})", flush=True)
