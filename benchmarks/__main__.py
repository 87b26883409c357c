"""Every timing of docs/speed.md, each in a process of its own. Run it on an idle machine; it takes about an hour.

pip install squidpy m2stitch && pip install --no-deps histomicstk
python -m benchmarks
"""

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
    "stitch_speed",
    "validation_speed",
    "tensors",
    "acini_speed",
    "embryos_speed images",
    "growth_speed",
    "io_tables",
    "studies",
    "commands",
    "functions",
)

failed = []
for timing in TIMINGS:
    print(f"\npython -m benchmarks.{timing}", flush=True)
    if subprocess.run([sys.executable, "-m", *f"benchmarks.{timing}".split()]).returncode:
        failed.append(timing)
sys.exit(f"Failed: {', '.join(failed)}" if failed else 0)
