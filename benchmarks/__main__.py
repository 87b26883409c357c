"""Every timing of docs/speed.md, each in a process of its own. Run it on an idle machine; it takes about an hour.

pip install squidpy "scanpy<1.13" && pip install --no-deps histomicstk
python -m benchmarks [PYTHON]   # PYTHON has m2stitch, which needs older libraries than we do
"""

import shlex
import subprocess
import sys

TIMINGS = (
    "features_speed",
    "features_speed slides",
    "graphs_speed",
    "segmentation watershed --speed",
    "segmentation model --speed --sets dsb2018 bsst265 tnbc brca-m2c",
    "slide",
    "chan_vese",
    *(f"stitch_speed --peer {shlex.quote(python)}" for python in sys.argv[1:2]),
    "validation_speed",
    "tensors",
    "acini_speed",
    "embryos_speed images",
    "growth_speed",
    "io_tables",
    "studies",
    "shares",
    "commands",
    "functions",
)

failed = []
for timing in TIMINGS:
    print(f"\npython -m benchmarks.{timing}", flush=True)
    if subprocess.run([sys.executable, "-m", *shlex.split(f"benchmarks.{timing}")]).returncode:
        failed.append(timing)
sys.exit(f"Failed: {', '.join(failed)}" if failed else 0)
