import pandas as pd

from cellgraph.pipeline.measuring import describe_links


def test_only_several_graphs_are_named():
    links = pd.DataFrame({"cells": [10], "edges": [15], "isolated": [1]})
    assert list(describe_links(links)) == [("The mean degree is 3.0 and 10.0% of the cells are isolated.", 3)]
    both = pd.concat([links.assign(graph="radius 15"), links.assign(graph="radius 20", edges=20)])
    assert [text.split(" and")[0] for text, _ in describe_links(both)] == [
        "In radius 15, the mean degree is 3.0",
        "In radius 20, the mean degree is 4.0",
    ]
