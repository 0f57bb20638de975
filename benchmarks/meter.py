"""Run a command, and read what it wrote and what it cost."""

import io
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import polars as pl

COHORT = [sys.executable, "-m", "cohort", "--db"]

# A new process starts with its parent's peak memory, so a small one stands in between.
_METER = """import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], check=True, stderr=subprocess.DEVNULL)
seconds, used = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN)
print(seconds, used.ru_utime + used.ru_stime, used.ru_maxrss / 1024, file=sys.stderr)"""


class Cost(NamedTuple):
    output: bytes
    seconds: float
    cpu_seconds: float
    megabytes: float


def measure(command: list[object]) -> Cost:
    ran = subprocess.run([sys.executable, "-c", _METER, *map(str, command)], capture_output=True)
    if ran.returncode:
        sys.exit(ran.stderr.decode())
    return Cost(ran.stdout, *map(float, ran.stderr.split()))


def read(source: Path | io.BytesIO) -> pl.DataFrame:
    return pl.read_csv(source, separator="\t", infer_schema=False)
