"""Which model made these data? ABC model choice on a forest's votes (after Pudlo et al. 2016)."""

import numpy as np

_TREES = 150
_NEIGHBOURS = 100


def model_probabilities(
    simulated: list[np.ndarray], observed: np.ndarray, seed: int, workers: int
) -> tuple[np.ndarray, np.ndarray]:
    """Return each animal's probability for each model, and how often the models are confused.

    `simulated` has equally many rows of features from each model's prior. Votes are no
    probabilities, so those are the models' shares among simulations that got much the same votes.
    The second result is over (true model, chosen model).
    """
    from sklearn.ensemble import ExtraTreesClassifier
    from sklearn.neighbors import KNeighborsClassifier

    features = np.concatenate(simulated)
    labels = np.repeat(np.arange(len(simulated)), len(simulated[0]))
    # Shuffled, so that ties between neighbours favour no model.
    order = np.random.default_rng(seed).permutation(labels.size)
    features, labels = features[order], labels[order]
    forest = ExtraTreesClassifier(
        _TREES,
        min_samples_leaf=3,
        bootstrap=True,
        oob_score=True,
        random_state=seed,
        n_jobs=workers,
    ).fit(features, labels)
    votes = forest.oob_decision_function_
    count = min(_NEIGHBOURS, len(simulated[0]) // 10)
    nearest = KNeighborsClassifier(count, algorithm="brute").fit(votes, labels)
    # Threads would add the trees' votes up in an order that varies.
    found = nearest.predict_proba(forest.set_params(n_jobs=1).predict_proba(observed))
    confusion = np.zeros((len(simulated), len(simulated)))
    np.add.at(confusion, (labels, votes.argmax(1)), 1 / len(simulated[0]))
    return found, confusion
