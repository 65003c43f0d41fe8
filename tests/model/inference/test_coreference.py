import numpy as np
import pytest
from scipy.cluster.hierarchy import fcluster, linkage

from qa4ie_model.inference.coreference import cluster_mentions


@pytest.mark.parametrize("mention_count", [2, 3, 10, 80])
def test_clusters_match_scipy_average_linkage(mention_count):
    rng = np.random.default_rng(mention_count)
    for _ in range(20):
        upper_triangle = np.triu(rng.random((mention_count, mention_count), np.float32), 1)
        labels = fcluster(linkage(1 - upper_triangle[np.triu_indices(mention_count, 1)], "average"), 0.5, "distance")
        assert cluster_mentions(upper_triangle + upper_triangle.T) == sorted(
            np.flatnonzero(labels == label).tolist() for label in set(labels)
        )


def test_one_mention_is_one_cluster():
    assert cluster_mentions(np.ones((1, 1), np.float32)) == [[0]]
