import numpy as np
import pandas as pd
import pytest

import cellgraph as cg
from cellgraph.plots import new_figure, tissue_view
from cellgraph.report import (
    Facts,
    Figure,
    Gallery,
    Notice,
    Picture,
    Section,
    Table,
    Text,
    Viewer,
    write_report,
)
from cellgraph.report.tables import show_table
from cellgraph.synthetic import simulate_gland
from tests.report.browser import check_report, next_frame, opened, pixels_per_unit, wait_for_view

HOSTILE = "</script><script>alert(1)</script>\"'"


@pytest.fixture(scope="module")
def graph():
    points = np.random.default_rng(0).uniform(0, 300, (400, 2)) + np.array([1e6, -500])
    cells = cg.Cells(points, cell_type=np.where(points[:, 1] < -350, HOSTILE, "T"), unit="um")
    return cg.radius_graph(cells, radius=25)


@pytest.fixture(scope="module")
def report(tmp_path_factory, graph):
    gland = simulate_gland(0, cells=150)
    views = [
        tissue_view(graph.cells, graph, pd.DataFrame({"degree": graph.degrees}), name=HOSTILE),
        tissue_view(cg.Cells([]), name="empty"),
        tissue_view(cg.Tissue(gland.cells, gland.image, masks={"epithelium": gland.mask}), name="gland"),
    ]
    table = pd.DataFrame({HOSTILE: ["s10", "s9", HOSTILE, "=1+1"], "p": [0.5, np.nan, 1e-9, -20]})
    blocks = [
        *(Text(HOSTILE), Notice(HOSTILE), Facts({HOSTILE: HOSTILE}), Table(table, HOSTILE)),
        *(Figure(name, new_figure(2, 1), HOSTILE) for name in ("../x", "X")),
        Viewer(views),
        Gallery([Picture(view.name, view.thumbnail, HOSTILE) for view in views]),
    ]
    return write_report(
        tmp_path_factory.mktemp("report") / "results",
        title=HOSTILE,
        answer=f"They differ (p = 0.01). Then {HOSTILE}",
        sections=[Section(HOSTILE, blocks)],
        notices=[HOSTILE],
        failures={HOSTILE: HOSTILE},
        settings={HOSTILE: (HOSTILE,), "unset": None},
        methods=HOSTILE,
        references=[HOSTILE],
    )


def test_names_stay_text_and_files_stay_inside(report):
    assert "<script>alert" not in report.read_text(encoding="utf-8")
    files = {path.relative_to(report.parents[1]).as_posix() for path in report.parents[1].rglob("*.*")}
    figures = {f"results/figures/{name}.{kind}" for name in ("x", "X_2") for kind in ("png", "svg")}
    assert files == {"results/report.html", *figures}


def test_a_long_table_is_cut_and_an_index_of_names_is_shown():
    shown = show_table(pd.DataFrame({"count": range(5000)}, index=[f"s{row}" for row in range(5000)]))
    assert (len(shown.rows), shown.total_rows, shown.numeric) == (2000, 5000, [False, True])
    assert shown.rows[7] == [("s7", None), ("7", 7)]


def test_the_page_works_offline_with_the_answer_first(report):
    assert check_report(report).split("\n\n")[:2] == [HOSTILE, "They differ (p = 0.01)."]


def test_the_viewer_holds_the_graph_and_answers_to_the_mouse(report, graph):
    with opened(report) as page:
        viewer = page.locator(".viewer")
        wait_for_view(viewer, HOSTILE)
        view = page.evaluate("""async () => {
            const { x, y, left, top, sources, targets } = await unpack(document.querySelector(".viewer script").text);
            const edges = [[...sources], [...targets]];
            return { x: [...x].map((x) => x + left), y: [...y].map((y) => y + top), edges };
        }""")
        distances = np.linalg.norm(
            np.column_stack([view["x"], view["y"]])[:, None] - graph.cells.points, axis=2
        )
        assert distances.min(axis=1).max() < 0.15
        edges = np.sort(distances.argmin(axis=1)[np.transpose(view["edges"])], axis=1)
        assert sorted(edges.tolist()) == graph.edges.tolist()

        viewer.locator("[name=colour]").select_option("degree")
        viewer.locator(".ramp").wait_for()
        canvas = viewer.locator("canvas")
        box, points = canvas.bounding_box(), graph.cells.points
        middle = (points.min(axis=0) + points.max(axis=0)) / 2
        x, y = (points[5] - middle) * pixels_per_unit(viewer) + [box["width"] / 2, box["height"] / 2]
        canvas.click(position={"x": x, "y": y})
        readout = viewer.locator("output").inner_text()
        assert readout.startswith(f"{graph.degrees[5]} · ")

        # The cell under the pointer stays there through a zoom and a drag.
        before, box = pixels_per_unit(viewer), canvas.bounding_box()
        page.mouse.wheel(0, -200)
        page.mouse.down()
        page.mouse.move(box["x"] + 300, box["y"] + 200)
        page.mouse.up()
        next_frame(viewer)
        page.mouse.move(box["x"] + 301, box["y"] + 200)
        assert pixels_per_unit(viewer) > 1.3 * before
        assert viewer.locator("output").inner_text() == readout

        page.locator("[data-name=empty] img").click()
        wait_for_view(viewer, "empty")
        page.locator("th").first.click()
        assert page.locator("td:first-child").all_inner_texts()[2:] == ["s9", "s10"]
