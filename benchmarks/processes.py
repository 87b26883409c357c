"""The cost of a whole command."""

import subprocess
import sys
import time
from contextlib import suppress

import psutil


def run_cellgraph(*arguments):
    """The processor seconds and peak gigabytes of a command and its workers, sampled every 20 ms."""
    process = psutil.Popen([sys.executable, "-m", "cellgraph", *arguments], stdout=subprocess.DEVNULL)
    seconds, peak = {}, 0
    while process.poll() is None:
        with suppress(psutil.NoSuchProcess):
            family = [process, *process.children(recursive=True)]
            peak = max(peak, sum(member.memory_info().rss for member in family))
            seconds |= {member.pid: sum(member.cpu_times()[:2]) for member in family}
        time.sleep(0.02)
    assert process.returncode == 0
    return sum(seconds.values()), peak / 1e9
