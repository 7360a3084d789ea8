"""Plays one scenario, inside the namespaces that isolate.sh made."""

import os
import sys

from rig.registry import load_scenarios
from rig.world import HOME, World

# A scenario writes to /home and /srv, which must not be the machine's own.
if os.getpid() != 1:
    sys.exit("start this through scripts/test")
load_scenarios()[sys.argv[1]](World())

# A hook hides its failures from the client, so no scenario would notice one.
failures = "".join(log.read_text() for log in HOME.rglob("hook-failures.jsonl"))
assert not failures, f"hooks failed:\n{failures}"
