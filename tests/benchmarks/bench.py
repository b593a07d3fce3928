"""Times the router against its targets: `tox -e bench -- [PART...]`. Figures are medians of interleaved rounds."""

import argparse

import features
import overhead
import scale

from router_core.testing import leave_network

PARTS = {
    "overhead": overhead.delegation,
    "status": scale.status,
    "snapshots": scale.snapshots,
    "transcripts": scale.transcripts,
    "waiting": overhead.waiting,
    "features": features.features,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(PARTS))
    parser.add_argument("--rounds", type=int, default=21)
    arguments = parser.parse_args()
    leave_network()
    for name in arguments.parts or PARTS:
        print(f"\n## {name}", flush=True)
        PARTS[name](arguments.rounds)
