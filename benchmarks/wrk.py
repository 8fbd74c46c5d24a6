"""Drives wrk at a server on loopback, cycling through prepared requests."""

import json
import subprocess
import tempfile
from pathlib import Path

_SCRIPT = """
local requests, at = {}, 0
function init(args)
  for line in io.lines(args[1]) do
    local method, path, body = line:match("(%S+) (%S+) (.*)")
    requests[#requests + 1] = wrk.format(method, path, {["Content-Type"] = "application/json"}, body)
  end
end
function request()
  at = at % #requests + 1
  return requests[at]
end
function done(run, latency)
  local e = run.errors
  print(string.format('{"requests": %d, "rate": %f, "p99_ms": %f, "refused": %d, "failed": %d}', run.requests,
    run.requests / run.duration * 1e6, latency:percentile(99) / 1e3, e.status,
    e.connect + e.read + e.write + e.timeout))
end
"""


def posts(path, bodies):
    return [f"POST {path} {json.dumps(body, separators=(',', ':'))}" for body in bodies]


def wrk(port, requests, connections, seconds, prefix=()):
    with tempfile.TemporaryDirectory() as folder:
        script, listing = Path(folder, "cycle.lua"), Path(folder, "requests")
        script.write_text(_SCRIPT)
        listing.write_text("\n".join(requests))
        options = ["-t1", f"-c{connections}", f"-d{seconds}s", "--timeout", "30s", "-s", script]
        command = [*prefix, "wrk", *options, f"http://127.0.0.1:{port}", "--", listing]
        return json.loads(subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()[-1])
