"""The feature-vector graph kernel: graphs become rows of features for any scikit-learn model."""

from collections.abc import Iterable, Sequence
from typing import Any

import networkx as nx
import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from cellgraph.features.cell_types import type_codes, type_counts
from cellgraph.features.measuring import measure, whole_sample
from cellgraph.features.mixing import assortativity, pair_edges
from cellgraph.settings.features import FeatureSettings


class GraphFeatures(TransformerMixin, BaseEstimator):
    """Turns cell graphs or networkx graphs, with or without coordinates and node labels, into features.

    The columns are those of `measure` and, for labelled nodes, each label's count and share and the number
    of edges between each two labels. The labels are the node attribute `node_label` or else `cell_type`;
    None leaves them out. Fitting learns only which columns the training graphs define.
    Undefined values become `fill`; give NaN to impute them in a later step instead.

    >>> from sklearn.pipeline import make_pipeline
    >>> from sklearn.preprocessing import StandardScaler
    >>> from sklearn.svm import SVC
    >>> graphs = [nx.path_graph(8), nx.path_graph(9), nx.star_graph(8), nx.star_graph(9)]
    >>> model = make_pipeline(GraphFeatures(), StandardScaler(), SVC()).fit(graphs, [0, 0, 1, 1])
    >>> model.predict([nx.star_graph(7)])
    array([1])
    """

    def __init__(
        self, families: Sequence[str] | None = None, *, node_label: str | None = "label", fill: float = 0.0
    ) -> None:
        self.families = families
        self.node_label = node_label
        self.fill = fill

    def fit(self, graphs: Iterable[Any], y: object = None) -> GraphFeatures:
        self._learn([self._features(graph) for graph in graphs])
        return self

    def transform(self, graphs: Iterable[Any]) -> NDArray[np.float64]:
        check_is_fitted(self)
        return self._matrix([self._features(graph) for graph in graphs])

    def fit_transform(self, graphs: Iterable[Any], y: object = None) -> NDArray[np.float64]:
        rows = [self._features(graph) for graph in graphs]
        self._learn(rows)
        return self._matrix(rows)

    def get_feature_names_out(self, input_features: object = None) -> NDArray:
        check_is_fitted(self)
        return np.array(self.columns_, dtype=object)

    def _features(self, graph: Any) -> dict[str, float]:
        if isinstance(graph, nx.Graph) and (labels := nx.get_node_attributes(graph, self.node_label)):
            graph = graph.copy()
            nx.set_node_attributes(graph, labels, "cell_type")
        sample = whole_sample(graph, FeatureSettings())
        values = measure(sample.whole, families=self.families).dropna().to_dict()
        if self.node_label and sample.has("types") and len(sample):
            for name, count in type_counts(sample).items():
                values |= {f"label_count_{name}": count, f"label_share_{name}": count / len(sample)}
            codes, names = type_codes(sample)
            edges = pair_edges(sample.whole, codes, len(names))
            pairs = zip(*np.nonzero(np.triu(edges)), strict=True)
            values |= {f"label_edges_{names[a]}_with_{names[b]}": edges[a, b] for a, b in pairs}
            values["assortativity"] = assortativity(edges)
        return values

    def _learn(self, rows: list[dict[str, float]]) -> None:
        self.columns_ = sorted({name for row in rows for name in row})

    def _matrix(self, rows: list[dict[str, float]]) -> NDArray[np.float64]:
        # A label that a graph lacks has a count of 0, not an undefined one.
        counted = ("label_count_", "label_share_", "label_edges_")
        absent = {name: 0.0 if name.startswith(counted) else np.nan for name in self.columns_}
        values = [[row.get(name, default) for name, default in absent.items()] for row in rows]
        matrix = np.array(values, np.float64).reshape(len(rows), len(absent))
        return np.where(np.isnan(matrix), self.fill, matrix)
