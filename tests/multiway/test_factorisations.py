import numpy as np
import pytest
import tensorly as tl
from tensorly.decomposition import coupled_matrix_tensor_3d_factorization, tucker

from benchmarks.tensors import explained, planted
from cellgraph.core import InputError
from cellgraph.multiway import fit_coupled, fit_cp, fit_svd, fit_tucker, influence, match_score, suggest_rank
from cellgraph.multiway.objective import Block, Objective

SIZES = (26, 20, 11, 40)


@pytest.mark.parametrize("missing", [0, 0.3])
@pytest.mark.parametrize("sparsity", [None, 0.1])
def test_gradients_match_finite_differences(missing, sparsity):
    tensor, matrix, _ = planted((5, 4, 3, 6), 0, missing=missing)
    blocks = [Block(tensor, (0, 1, 2), restraint=0.1), Block(matrix, (0, 3))]
    if sparsity:
        blocks = [Block(tensor[..., None], (0, 1, 2, 4)), Block(matrix[..., None], (0, 3, 5))]
    objective = Objective(blocks, sparsity)
    point = np.random.default_rng(1).normal(size=(1, 2, sum(objective.sizes))) / 2
    steps = 1e-6 * np.eye(point.size).reshape(-1, *point.shape[1:])
    differences = (objective(point + steps)[0] - objective(point - steps)[0]) / 2e-6
    np.testing.assert_allclose(objective(point)[1].ravel(), differences, atol=1e-7)


@pytest.mark.parametrize("optimiser", ["ncg", "lbfgs"])
@pytest.mark.parametrize(("missing", "least"), [(0, 0.99), (0.5, 0.95)])
def test_planted_factors_are_recovered(missing, least, optimiser):
    tensor, matrix, truth = planted(SIZES, 0, missing=missing)
    assert match_score(fit_cp(tensor, 3, optimiser=optimiser).components.factors, truth[:3]) > least
    model = fit_coupled(tensor, matrix, 3, optimiser=optimiser)
    assert match_score([*model.tensor.factors, model.matrix.factors[1]], truth) > least


def test_acmtf_finds_which_components_are_shared():
    tensor, matrix, truth = planted(SIZES, 0, weights=([1, 1, 0], [1, 0, 1]))
    model = fit_coupled(tensor, matrix, 3, sparsity=1e-3)
    places = np.abs(truth[0].T @ model.tensor.factors[0]).argmax(axis=1)
    assert [model.found_in[place] for place in places] == ["both", "tensor", "matrix"]


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_fits_are_as_good_as_tensorlys():
    tensor, matrix, _ = planted(SIZES, 1, noise=0.7)
    first, second, _ = coupled_matrix_tensor_3d_factorization(tensor, matrix, 3)
    theirs = (explained(tensor, tl.cp_to_tensor(first)) + explained(matrix, tl.cp_to_tensor(second))) / 2
    assert fit_coupled(tensor, matrix, 3).explained_percent > theirs - 1e-4
    theirs = explained(tensor, tl.tucker_to_tensor(tucker(tensor, [4, 3, 2], tol=1e-10)))
    assert fit_tucker(tensor, (4, 3, 2)).explained_percent == pytest.approx(theirs, abs=1e-3)


def test_sign_and_order_do_not_depend_on_the_seed():
    tensor, _, _ = planted(SIZES, 2, missing=0.1, weights=([3, 2, 1], 1))
    first, second = (fit_cp(tensor, 3, seed=seed).components for seed in (1, 2))
    assert list(first.weights) == sorted(first.weights, reverse=True)
    for one, other in zip(first.factors, second.factors, strict=True):
        np.testing.assert_allclose(one, other, atol=1e-3)


@pytest.mark.parametrize(
    "refit",
    [
        lambda tensor: fit_cp(tensor, 3).components.to_array(),
        lambda tensor: fit_tucker(tensor, 3).to_array(),
        lambda tensor: fit_svd(tensor, 3).components.to_array().reshape(tensor.shape),
    ],
    ids=["cp", "tucker", "svd"],
)
def test_missing_entries_are_masked_and_not_taken_for_zero(refit):
    whole, _, _ = planted(SIZES, 3, noise=0)
    hidden = np.random.default_rng(0).random(whole.shape) < 0.3
    assert explained(whole[hidden], refit(np.where(hidden, np.nan, whole))[hidden]) > 99.9


@pytest.mark.parametrize("rank", [1, 2, 4])
def test_the_planted_rank_is_suggested(rank):
    assert suggest_rank(planted(SIZES, 4, rank=rank, noise=0.3)[0])[0] == rank


def test_a_tensor_with_no_best_rank_two_model_is_called_degenerate():
    a, b = np.eye(4)[:2]
    tensor = sum(np.einsum("i,j,k", *three) for three in [(a, a, b), (a, b, a), (b, a, a)])
    assert fit_cp(tensor, 2).degenerate
    assert not fit_cp(planted(SIZES, 0)[0], 3).degenerate


def test_amino_acids_give_the_published_values(data):
    suggested, models = suggest_rank(np.load(data / "tensors" / "amino.npz")["X"])
    assert [models[rank].explained_percent for rank in (1, 2)] == pytest.approx([64.39, 86.77], abs=0.005)
    assert models[3].explained_percent == pytest.approx(99.937, abs=0.0005)
    assert models[3].core_consistency > 99
    assert models[4].core_consistency < 0
    assert suggested == 3


def outlying(tensor, ranks, mode):
    return np.flatnonzero(influence(tensor, fit_tucker(tensor, ranks), mode)["outlying"]).tolist()


def test_a_feature_that_the_model_cannot_fit_is_outlying():
    tensor, _, _ = planted(SIZES, 5)
    assert outlying(tensor, 3, 0) == []
    tensor[7] = np.random.default_rng(0).normal(size=tensor[7].shape) * tensor.std()
    assert outlying(tensor, 3, 0) == [7]


@pytest.mark.parametrize("rank", [1, 2, 3])
def test_the_odd_one_of_four_tissue_types_is_outlying(rank):
    random = np.random.default_rng(0)
    usual, odd = (random.normal(size=(30, 2)) @ random.normal(size=(2, 20)) for _ in range(2))
    noise = 0.2 * random.normal(size=(30, 20, 4))
    assert outlying(np.dstack([usual] * 4) + noise, (4, 4, rank), 2) == []
    assert outlying(np.dstack([usual, usual, odd, usual]) + noise, (4, 4, rank), 2) == [2]


def with_empty_slice():
    tensor = np.ones((4, 5, 6))
    tensor[:, :, 2] = np.nan
    return tensor


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: fit_cp(with_empty_slice(), 1), "only missing values at index 2 of axis 2"),
        (lambda: fit_cp(np.ones((4, 5, 6)), 40), "--rank 40 is not possible"),
        (lambda: fit_cp(np.ones((4, 5)), 1), "three modes"),
        (lambda: fit_cp(np.zeros((4, 5, 6)), 1), "only zeros"),
        (lambda: fit_svd(np.ones((4, 5)), 5), "Choose from 1 to 4"),
        (lambda: fit_tucker(np.ones((4, 5, 6)), (5, 3, 3)), "mode 0 takes 1 to 4"),
        (lambda: fit_tucker(np.ones((4, 5, 6)), (2, 2)), "each of the 3 modes"),
        (lambda: fit_coupled(np.ones((4, 5, 6)), np.ones((5, 3)), 1), "a row for each of the 4"),
    ],
)
def test_what_cannot_be_factorised_is_named(call, message):
    with pytest.raises(InputError, match=message):
        call()


@pytest.mark.parametrize(
    "fit", [lambda x: fit_cp(x, 1).components, lambda x: fit_tucker(x, 1)], ids=["cp", "tucker"]
)
def test_a_component_cannot_hide_in_missing_fibres(fit):
    random = np.random.default_rng(0)
    profile = random.normal(size=20)
    tensor = 0.5 * random.normal(size=(20, 30, 4))
    tensor[..., 0] += np.outer(profile, random.normal(size=30))
    tensor[:, 0, 0], tensor[:, 0, 1] = np.nan, 2 * profile
    assert np.abs(fit(tensor).to_array()).max() < 2 * np.nanmax(np.abs(tensor))
