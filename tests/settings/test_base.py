from typing import Annotated, Literal

import pytest

from cellgraph import InputError
from cellgraph.settings.base import Names, Only
from cellgraph.settings.execution import ExecutionSettings, SeedSettings


class Example(SeedSettings, ExecutionSettings):
    shape: Literal["disc", "star"] = "disc"
    arms: Annotated[int, Only("shape", ("star",))] = 5
    names: Names = ()


def test_options_win_over_the_settings_file(tmp_path):
    config = tmp_path / "settings.toml"
    config.write_text("Seed = 4\njobs = 2\n", encoding="utf-8-sig")
    assert Example.of(config=config, jobs=1).given() == {"seed": 4, "jobs": 1}
    assert SeedSettings.of(config=config).given() == {"seed": 4}


@pytest.mark.parametrize("typed", ["a=1, b=2", ["a=1", "b=2"], {"a": 1, "b": 2}])
def test_lists_may_be_typed_in_several_ways(typed):
    assert Example.of(names=typed).names == ("a=1", "b=2")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"sead": 1}, "Did you mean 'seed'"),
        ({"jobs": 0}, "--jobs cannot be 0"),
        ({"arms": 6}, "--arms applies only with --shape star"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(InputError, match=message):
        Example.of(**options)
