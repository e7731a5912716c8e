"""Time a whole process, and name the machine that it ran on."""

import json
import os
import platform
import subprocess
import sys
import time
from pathlib import Path

# These slow NumPy's BLAS or Python's start, for nearsay and the peers alike.
HANDICAPS = ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE", "PYTHONDONTWRITEBYTECODE")


def measure(*command, repeat=1, **variables):
    """The wall-clock seconds and peak memory in MB of a command's median run."""
    # A child's peak starts at its parent's, so a small process of our own starts the command.
    launcher = [sys.executable, __file__, *map(str, command)]
    runs = [json.loads(subprocess.check_output(launcher, env=os.environ | variables)) for _ in range(repeat)]
    return sorted(runs, key=lambda run: run["seconds"])[repeat // 2]


def hardware():
    name = platform.processor()
    if (info := Path("/proc/cpuinfo")).exists():
        lines = [line.split(":") for line in info.read_text().splitlines()]
        name = next((line[1].strip() for line in lines if line[0].startswith("model name")), name)
        flags = next((line[1].split() for line in lines if line[0].startswith("flags")), [])
        name += next(
            (f" with {kind}" for flag, kind in (("avx512f", "AVX-512"), ("avx2", "AVX2")) if flag in flags),
            "",
        )
    return f"{name}, {platform.machine()}, {os.cpu_count()} cores"


if __name__ == "__main__":
    start = time.perf_counter()
    process = subprocess.Popen(sys.argv[1:], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
    messages = process.stderr.read().decode()
    _, status, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - start
    if status:
        raise SystemExit(f"failed: {' '.join(process.args)}\n{messages}")
    unit = 1 if sys.platform == "darwin" else 1024
    print(json.dumps({"seconds": round(seconds, 3), "peak_mb": round(usage.ru_maxrss * unit / 1e6)}))
