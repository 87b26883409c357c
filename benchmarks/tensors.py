"""Tensor factorisations: recovery of planted factors, and speed beside TensorLy."""

import warnings

import numpy as np
import tensorly as tl
from tensorly.decomposition import coupled_matrix_tensor_3d_factorization, parafac, tucker
from threadpoolctl import threadpool_limits

from benchmarks.common import best_seconds, data_folder, print_ratio
from cellgraph.multiway import fit_coupled, fit_cp, fit_tucker, match_score, suggest_rank

SEEDS = range(5)
# Features × cultures × times, and sections: the paper's brain data, then a large case.
SIZES = {"the paper's size": (26, 10, 11, 539), "100 × 200 × 50": (100, 200, 50, 200)}


def planted(sizes, seed, *, rank=3, noise=0.1, missing=0.0, weights=(1, 1)):
    random = np.random.default_rng(seed)
    factors = [random.normal(size=(size, rank)) for size in sizes]
    factors = [factor / np.linalg.norm(factor, axis=0) for factor in factors]
    a, b, c, v = factors
    blocks = [np.einsum("ir,jr,kr->ijk", a * weights[0], b, c), (a * weights[1]) @ v.T]
    for block in blocks:
        error = random.normal(size=block.shape)
        block += noise * np.linalg.norm(block) / np.linalg.norm(error) * error
        block /= np.linalg.norm(block)
        block[random.random(block.shape) < missing] = np.nan
    return *blocks, factors


def recovery():
    for name, sizes in SIZES.items():
        for missing in (0, 0.5):
            scores = []
            for seed in SEEDS:
                tensor, matrix, truth = planted(sizes, seed, missing=missing)
                model = fit_coupled(tensor, matrix, 3)
                scores.append(match_score([*model.tensor.factors, model.matrix.factors[1]], truth))
            print(f"CMTF at {name}, 10% noise, {missing:.0%} missing: least match score {min(scores):.4f}")
    right = 0
    for seed in range(20):
        tensor, matrix, _ = planted((26, 30, 11, 40), seed, weights=([1, 1, 0], [1, 0, 1]))
        right += sorted(fit_coupled(tensor, matrix, 3, sparsity=1e-3).found_in) == [
            "both",
            "matrix",
            "tensor",
        ]
    print(f"ACMTF names the shared and the two unshared components in {right} of 20 data sets")


def race(job, ours, peer):
    """Both functions return the percentage explained."""
    print_ratio(
        job, *(sum(best_seconds(lambda f=f, s=s: f(s), 2) for s in SEEDS) for f in (ours, peer)), "TensorLy"
    )
    gains = [ours(seed) - peer(seed) for seed in SEEDS]
    print(f"  explained, ours less theirs: {min(gains):+.1e} to {max(gains):+.1e} percentage points")


def explained(data, model):
    return 100 * (1 - np.sum((data - model) ** 2) / np.sum(data**2))


def speed(name, sizes):
    data = [planted(sizes, seed) for seed in SEEDS]

    def coupled_als(seed, init="svd"):
        tensor, matrix, _ = data[seed]
        first, second, _ = coupled_matrix_tensor_3d_factorization(tensor, matrix, 3, init=init)
        return (explained(tensor, tl.cp_to_tensor(first)) + explained(matrix, tl.cp_to_tensor(second))) / 2

    race(
        f"CMTF at {name}, defaults",
        lambda seed: fit_coupled(*data[seed][:2], 3).explained_percent,
        coupled_als,
    )
    race(
        f"CMTF at {name}, 8 starts each",
        lambda seed: fit_coupled(*data[seed][:2], 3, starts=8).explained_percent,
        lambda seed: max(coupled_als(seed, "random") for _ in range(8)),
    )
    race(
        f"CP at {name}, 8 starts each",
        lambda seed: fit_cp(data[seed][0], 3, starts=8).explained_percent,
        lambda seed: max(
            explained(
                data[seed][0], tl.cp_to_tensor(parafac(data[seed][0], 3, init="random", random_state=n))
            )
            for n in range(8)
        ),
    )
    race(
        f"Tucker at {name}",
        lambda seed: fit_tucker(data[seed][0], 3).explained_percent,
        lambda seed: explained(data[seed][0], tl.tucker_to_tensor(tucker(data[seed][0], [3, 3, 3]))),
    )


def amino():
    suggested, models = suggest_rank(np.load(data_folder() / "tensors" / "amino.npz")["X"])
    for rank, model in models.items():
        print(
            f"Amino acids, rank {rank}: {model.explained_percent:.3f}%, consistency {model.core_consistency:.1f}"
        )
    print(f"Amino acids: rank {suggested} is suggested")


if __name__ == "__main__":
    warnings.filterwarnings("ignore", module="tensorly")
    with threadpool_limits(1):
        for name, sizes in SIZES.items():
            speed(name, sizes)
        recovery()
        amino()
