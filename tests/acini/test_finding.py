"""Which objects are found, parted and left out."""

import numpy as np
import pytest

from benchmarks.acini_accuracy import matches
from cellgraph import InputError, measure_acini
from cellgraph.synthetic import simulate_acini
from tests.acini.phantoms import balls, distance, grid, hollow_sphere, image_of

COARSE = (2, 1, 1)


def field_of(space, centres):
    spheres = [hollow_sphere(space, centre) for centre in centres]
    return {name: np.any([sphere[name] for sphere in spheres], axis=0) for name in spheres[0]}


def test_five_acini_with_two_touching_give_five_rows_and_the_rest_is_listed():
    space = grid((56, 150, 240), COARSE)
    whole = [(0, -40, -80), (0, -39, -32), (0, -38, 40), (0, 35, -70), (0, 36, 10)]
    stains = field_of(space, [*whole, (0, 30, 108)])
    stains["nuclei"] |= balls(space, [(0, -40, 90), (0, -40, 99), (0, -32, 95)])
    found = measure_acini(image_of(stains, COARSE, dark=20, noise=6))
    assert found.table[["y", "x"]].to_numpy() == pytest.approx(np.array(whole)[:, 1:] + (75, 120), abs=1)
    assert found.table["nuclei"].tolist() == [26] * 5
    assert found.excluded[["acinus", "reason"]].to_numpy().tolist() == [
        [6, "fewer than 4 nuclei"],
        [7, "cut by the image's side"],
    ]
    assert [found.labels[14, y + 75, x + 120] for _, y, x in whole] == [1, 2, 3, 4, 5]


@pytest.mark.parametrize("plane", [slice(None), 14])
def test_the_gel_between_three_touching_acini_is_no_lumen(plane):
    stains = field_of(grid((56, 130, 130), COARSE), [(0, -20, -25), (0, -20, 25), (0, 23, 0)])
    found = measure_acini(image_of({name: stain[plane] for name, stain in stains.items()}, COARSE))
    assert found.table["area"].tolist() == pytest.approx([np.pi * 25**2] * 3, rel=0.06)
    assert found.excluded.empty


def test_an_elongated_acinus_stays_whole():
    space = grid((44, 50, 150), COARSE)
    level = distance(space, axes=(16, 16, 64))
    nuclei = balls(space, [(0, y, x) for y in (-5, 5) for x in range(-40, 41, 10)])
    found = measure_acini(image_of({"nuclei": nuclei, "basal": (level > 0.86) & (level < 1)}, COARSE))
    assert found.table["nuclei"].tolist() == [18]
    assert found.table["roundness"].item() == pytest.approx(0.25, abs=0.03)


@pytest.mark.parametrize(
    ("grade", "options"), [("nonmalignant", {"markers": 0}), ("invasive", {"photons": 10})]
)
def test_simulated_acini_are_found_one_to_one(grade, options):
    field = simulate_acini(
        grade, count=4, size=(56, 170, 170), spacing=COARSE, touching=0.5, seed=7, **options
    )
    found = measure_acini(field.image)
    table = matches(field, found)
    assert len(found.table) == len(table) == 4
    # The fourth is a cap at the stack's end, which shows parts of nuclei that the truth does not count.
    table = table[table["z"] < 56]
    assert table["found_nuclei"].tolist() == pytest.approx(table["nuclei"].tolist(), rel=0.1)


@pytest.mark.parametrize("noise", [0, 10])
def test_an_empty_stack_has_no_objects(noise):
    glow = np.broadcast_to(np.linspace(0, 0.3, 100), (10, 80, 100))
    found = measure_acini(image_of({"nuclei": glow, "basal": 0 * glow}, COARSE, dark=50, noise=noise))
    assert found.table.empty and found.excluded.empty


def test_the_blank_margin_of_a_mosaic_is_not_an_edge():
    image = image_of(hollow_sphere(grid((56, 90, 90), COARSE)), COARSE, dark=100, noise=6, dtype=np.uint16)
    image.reader.pixels[..., :6, :40] = 0
    found = measure_acini(image)
    assert (found.table["nuclei"].tolist(), len(found.excluded)) == ([26], 0)


def test_channels_must_be_named():
    with pytest.raises(InputError, match=r"--channels nuclei=2.*DAPI and GFP"):
        measure_acini(image_of({"DAPI": np.zeros((9, 9)), "GFP": np.zeros((9, 9))}))
    with pytest.raises(InputError, match="nuclei=CHANNEL"):
        measure_acini(image_of({"DAPI": np.zeros((9, 9))}), channels="basal=0")


def test_the_real_spheroid_is_one_solid_object(data):
    table = measure_acini(data / "spheroid" / "channel_405.tif").table
    assert len(table) == 1
    assert table["lumen_volume"].item() == 0
    assert table["lumen_ratio"].item() < 0.01
    assert table["roundness"].item() > 0.9
    # It is about 105 pixels across.
    assert table["volume"].item() == pytest.approx(np.pi / 6 * 105**3, rel=0.2)
