"""Run a command with its output appended to a log, and report its time and peak memory.

Usage: run_logged.py LOG COMMAND...
"""

import resource
import subprocess
import sys
import time
from collections import deque
from pathlib import Path


def main(log: Path, command: list[str]) -> int:
    print(f"running {command[0]}; its log is {log}", file=sys.stderr)
    started = time.monotonic()
    with log.open("ab") as file:
        code = subprocess.run(
            command, stdout=file, stderr=subprocess.STDOUT, check=False
        ).returncode
    if code:
        with log.open(errors="replace") as lines:
            sys.stderr.writelines(deque(lines, maxlen=20))
        return code
    unit = 1 if sys.platform == "darwin" else 1024
    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * unit / 1e9
    minutes = (time.monotonic() - started) / 60
    print(f"{command[0]} took {minutes:.2f} minutes and peaked at {peak:.2f} GB", file=sys.stderr)
    return 0


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]), sys.argv[2:]))
