"""python -m benchmarks [PART]... prints the tables of docs/performance.md. It needs Linux, wrk and GNU time."""

import sys

from benchmarks import commands, library, serving
from benchmarks.common import train_peer_models

PARTS = {
    "peers": serving.against_peers,
    "scripts": commands.against_scripts,
    "routes": serving.each_route,
    "commands": commands.each_command,
    "calls": library.each_call,
}

train_peer_models()
for part in sys.argv[1:] or PARTS:
    PARTS[part]()
