import json
import threading

import pytest

from cellgraph import InputError
from cellgraph.runner import is_up_to_date, read_manifest, results_folder
from cellgraph.settings.execution import SeedSettings


def write(folder, files, command="run", **options):
    with results_folder(folder, command=command, settings=SeedSettings(), **options) as staging:
        for name, text in files.items():
            (staging / name).parent.mkdir(exist_ok=True)
            (staging / name).write_text(text)


def test_manifest_is_written_first_and_completed_last(tmp_path):
    with results_folder(tmp_path, command="run", settings=SeedSettings(seed=3)) as staging:
        (staging / "a.csv").write_text("1")
        assert read_manifest(tmp_path)["complete"] is False
        assert not (tmp_path / "a.csv").exists()
    manifest = read_manifest(tmp_path)
    assert (manifest["complete"], manifest["settings"], list(manifest["files"])) == (
        True,
        {"seed": 3},
        ["a.csv"],
    )


def test_new_results_replace_old_ones_and_spare_the_users_files(tmp_path):
    write(tmp_path, {"a.csv": "old", "figures/b.png": "old"})
    (tmp_path / "notes.txt").write_text("mine")
    write(tmp_path, {"a.csv": "new"})
    assert (tmp_path / "a.csv").read_text() == "new"
    assert (tmp_path / "notes.txt").read_text() == "mine"
    assert not (tmp_path / "figures").exists()


def test_earlier_results_survive_a_failed_run(tmp_path):
    write(tmp_path, {"a.csv": "old"})
    with (
        pytest.raises(KeyboardInterrupt),
        results_folder(tmp_path, command="run", settings=SeedSettings()) as staging,
    ):
        (staging / "a.csv").write_text("half")
        raise KeyboardInterrupt
    assert (tmp_path / "a.csv").read_text() == "old"
    assert read_manifest(tmp_path)["complete"]


@pytest.mark.parametrize("name", ["thesis.docx", "manifest.json"])
def test_a_folder_of_other_files_is_refused_untouched(tmp_path, name):
    (tmp_path / name).write_text("{}")
    with pytest.raises(InputError, match="not cellgraph results"):
        write(tmp_path, {"a.csv": "1"})
    assert [path.name for path in tmp_path.iterdir()] == [name]


def test_another_commands_results_and_inputs_are_not_replaced(tmp_path):
    write(tmp_path, {"cells.csv": "1"})
    with pytest.raises(InputError, match="cellgraph run"):
        write(tmp_path, {}, command="classify")
    with pytest.raises(InputError, match="would be replaced"):
        write(tmp_path, {}, inputs=[tmp_path / "cells.csv"])


def test_an_edited_manifest_deletes_nothing_outside(tmp_path):
    folder, outside = tmp_path / "results", tmp_path / "keep.txt"
    outside.write_text("mine")
    write(folder, {"a.csv": "1"})
    (folder / "manifest.json").write_text(json.dumps(read_manifest(folder) | {"files": {"../keep.txt": ""}}))
    write(folder, {"a.csv": "2"})
    assert outside.exists()


def test_two_runs_into_one_folder_leave_one_whole_result(tmp_path):
    runs = [
        threading.Thread(target=write, args=(tmp_path, {f"{i}.csv": text for i in range(50)}))
        for text in "ab"
    ]
    for run in runs:
        run.start()
    for run in runs:
        run.join()
    assert len({path.read_text() for path in tmp_path.glob("*.csv")}) == 1
    assert len(read_manifest(tmp_path)["files"]) == 50


def test_a_changed_output_or_key_is_not_up_to_date(tmp_path):
    write(tmp_path, {"a.csv": "1"}, details={"fingerprint": "k"})
    assert is_up_to_date(tmp_path, "k")
    assert not is_up_to_date(tmp_path, "other")
    (tmp_path / "a.csv").write_text("2")
    assert not is_up_to_date(tmp_path, "k")
