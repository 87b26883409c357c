import networkx as nx
import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

import cellgraph as cg


def labelled(labels):
    graph = nx.path_graph(len(labels))
    nx.set_node_attributes(graph, dict(enumerate(labels)), "label")
    return graph


def test_a_graph_without_coordinates_is_measured():
    graph = nx.relabel_nodes(nx.karate_club_graph(), str)
    values = cg.measure(graph)
    assert values[["nodes", "edges", "diameter"]].tolist() == [34, 78, nx.diameter(graph)]
    assert values.filter(like="shape_").isna().all()


def test_the_columns_are_those_of_the_training_graphs():
    transformer = cg.GraphFeatures(fill=np.nan).fit([labelled("CCO"), labelled("CN")])
    matrix = transformer.transform([labelled("OCOS"), nx.Graph()])
    table = pd.DataFrame(matrix, columns=transformer.get_feature_names_out())
    names = ["label_count_O", "label_share_C", "label_count_N", "label_edges_C_with_O", "nodes"]
    assert table[names].to_numpy() == pytest.approx(np.array([[2, 0.25, 0, 2, 4], [0, 0, 0, 0, 0]]))
    assert "label_count_S" not in table and np.isnan(table.loc[1, "diameter"])


def test_a_pipeline_tells_rings_from_random_graphs_of_the_same_size():
    graphs = [nx.watts_strogatz_graph(30, 4, chance, seed) for chance in (0.05, 1) for seed in range(8)]
    model = make_pipeline(cg.GraphFeatures(), StandardScaler(), SVC())
    assert cross_val_score(model, graphs, np.repeat([0, 1], 8), cv=2).mean() > 0.9
