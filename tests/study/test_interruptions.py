"""The cache, and runs that are killed, interrupted or short of disk."""

import json
import os
import re
import signal
import subprocess
import sys
import time

import pandas as pd
import psutil
import pytest

import cellgraph as cg
from cellgraph.runner import tasks

pytestmark = pytest.mark.skipif(os.name == "nt", reason="needs POSIX signals")


@pytest.fixture
def unlabelled(sheet):
    """Without labels there is little to analyse and draw, which keeps these tests quick."""
    pd.read_csv(sheet)[["file"]].to_csv(sheet, index=False)
    return sheet


def files_of(folder):
    manifest = json.loads((folder / "manifest.json").read_bytes())
    assert manifest["complete"]
    return {name: (folder / name).read_bytes() for name in manifest["files"]}


def start(sheet, folder, *options, **arguments):
    command = [sys.executable, "-m", "cellgraph", "run", sheet, "-o", folder, "--jobs", "1", *options]
    return subprocess.Popen(
        command, stderr=subprocess.PIPE, stdout=subprocess.DEVNULL, text=True, **arguments
    )


def wait_for(process, words):
    assert any(words in line for line in process.stderr)


def test_only_new_or_changed_samples_are_measured_again(unlabelled, tmp_path, caplog):
    def measured(**options):
        caplog.clear()
        with caplog.at_level("INFO", "cellgraph"):
            study = cg.run(unlabelled, tmp_path / "out", **{"radius": 20} | options)
        counts = re.findall(r"Measuring graphs: (\d+) of", caplog.text)
        return int(*counts), study.features.set_index("sample")["average_degree"]

    rows = pd.read_csv(unlabelled)
    rows[:9].to_csv(unlabelled, index=False)
    assert measured()[0] == 9
    assert measured()[0] == 0
    assert "Nothing has changed" in caplog.text
    rows.to_csv(unlabelled, index=False)
    count, before = measured()
    assert count == 1

    changed, times = tmp_path / "s0.csv", (tmp_path / "s0.csv").stat()
    (pd.read_csv(changed) * 2).to_csv(changed, index=False)
    os.utime(changed, ns=(times.st_atime_ns, times.st_mtime_ns))
    count, after = measured()
    assert count == 1
    assert after["s0"] < before["s0"] / 2
    assert after.drop("s0").equals(before.drop("s0"))


def test_a_killed_run_resumes_and_later_faults_spare_its_results(unlabelled, tmp_path):
    import resource

    cg.run(unlabelled, tmp_path / "calm")
    expected, folder = files_of(tmp_path / "calm"), tmp_path / "out"
    with start(unlabelled, folder) as process:
        wait_for(process, "Drawing")
        process.kill()
    assert not (folder / "features.csv").exists()
    cg.run(unlabelled, folder)
    assert files_of(folder) == expected

    with start(unlabelled, folder, "--radius", "25") as process:
        wait_for(process, "Measuring")
        process.send_signal(signal.SIGINT)
        said = process.stderr.read()
    assert (process.returncode, "Traceback" in said) == (130, False)
    assert files_of(folder) == expected

    def fill_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))

    with start(unlabelled, folder, "--radius", "26", preexec_fn=fill_disk) as process:
        said = process.stderr.read()
    assert (process.returncode, "Traceback" in said) == (2, False)
    assert "disk space" in said
    assert files_of(folder) == expected


def test_workers_and_row_order_change_nothing(cells, monkeypatch):
    alone = cg.feature_table(cells, jobs=1)
    monkeypatch.setattr(tasks, "WORKER_START_SECONDS", -1)
    shared = cg.feature_table(cells.sample(frac=1, random_state=0), jobs=2)
    pd.testing.assert_frame_equal(alone, shared.sort_values("sample", ignore_index=True), check_exact=True)


def test_a_dask_cluster_that_loses_a_worker_gives_the_same_table(cells, tmp_path):
    from concurrent.futures import ThreadPoolExecutor

    distributed = pytest.importorskip("distributed")
    options = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with distributed.LocalCluster(**options) as cluster, ThreadPoolExecutor() as beside:
        table = beside.submit(
            cg.feature_table, cells, tmp_path / "f.csv", scheduler=cluster.scheduler_address
        )
        while not (
            table.done() or (busy := [one for one in cluster.scheduler.workers.values() if one.processing])
        ):
            time.sleep(0.01)
        ours = {child.pid: child for child in psutil.Process().children(recursive=True)}
        ours[busy[0].pid].kill()
        pd.testing.assert_frame_equal(table.result(), cg.feature_table(cells), check_exact=True)
