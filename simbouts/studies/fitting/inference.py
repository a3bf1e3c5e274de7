"""Regression-adjusted approximate Bayesian computation (ABC) on learnt summaries.

One neural network predicts the parameters from the statistics, and another how far it will err
(Blum and François 2010). Simulations that neither saw, and whose predictions are nearest to an
animal's, then give the errors that make up its posterior.
"""

import warnings
from typing import Any

import numpy as np

_TRAINING_SHARE = 0.7
_LAYERS, _ERROR_LAYERS = (96, 64), (32,)
# Falling learning rates, each with the updates to make at it.
_SCHEDULE = ((3e-3, 1500), (1e-3, 1000), (2e-4, 1000))
_BATCH = 128
_FEWEST_EPOCHS, _MOST_EPOCHS = 12, 30
_PENALTY = 0.2
_NEIGHBOURS = 400
_SMALLEST_ERROR = 0.01
_RIDGE = 0.05


class Posterior:
    """Learns from simulations with these `positions` in the prior and these `features`."""

    def __init__(self, positions: np.ndarray, features: np.ndarray, seed: int) -> None:
        from sklearn.neighbors import NearestNeighbors

        self._lowest, self._highest = features.min(0), features.max(0)
        self._centre, self._spread = features.mean(0), np.maximum(features.std(0), 1e-3)
        self._middle, self._unit = positions.mean(0), positions.std(0)
        targets = ((positions - self._middle) / self._unit).astype(np.float32)
        self._limits = targets.min(0), targets.max(0)
        split = round(len(features) * _TRAINING_SHARE)
        seen, answers = self._scaled(features[:split]), targets[:split]
        self._network = _trained(seen, answers, _LAYERS, seed)
        errors = np.abs(answers - _output(self._network, seen))
        self._error_network = _trained(
            seen, np.log(errors + _SMALLEST_ERROR), _ERROR_LAYERS, seed, 0.4
        )
        self.held_out, self.held_out_features = positions[split:], features[split:]
        self._predicted, log_scale = self._predict(features[split:])
        self._scale = np.exp(log_scale)
        self._errors = (targets[split:] - self._predicted) / self._scale
        self._places = _place(self._predicted, log_scale)
        self._neighbours = NearestNeighbors().fit(self._places)

    def _scaled(self, features: np.ndarray) -> np.ndarray:
        """Data beyond every simulation count as the most extreme one, not as an extrapolation."""
        return (features.clip(self._lowest, self._highest) - self._centre) / self._spread

    def _predict(self, features: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        scaled = self._scaled(features)
        predicted = _output(self._network, scaled).clip(*self._limits)
        return predicted, _output(self._error_network, scaled)

    def draws(self, features: np.ndarray, *, held_out: bool = False) -> np.ndarray:
        """Return posterior positions over (animal, draw, parameter).

        With `held_out`, the features are of held-out simulations, which do not use themselves.
        """
        predicted, log_scale = self._predict(features)
        # A network can claim any precision for data unlike those that it has seen.
        scale = np.exp(log_scale).clip(self._scale.min(0), self._scale.max(0))
        count = min(_NEIGHBOURS, len(self._places) // 3) + held_out
        nearest = self._neighbours.kneighbors(_place(predicted, log_scale), count, False)
        rows = nearest[:, int(held_out) :]
        offsets, errors = self._predicted[rows] - predicted[:, None], self._errors[rows]
        adjusted = predicted[:, None] + scale[:, None] * (
            errors - offsets @ _slopes(offsets, errors)
        )
        return adjusted * self._unit + self._middle


def _place(predicted: np.ndarray, log_scale: np.ndarray) -> np.ndarray:
    """A silent animal is predicted in the middle of the prior too, but it is no neighbour there."""
    return np.column_stack([predicted, log_scale])


def _slopes(offsets: np.ndarray, errors: np.ndarray) -> np.ndarray:
    """Return the local regression of errors on predictions, which takes out the network's bias."""
    centred = offsets - offsets.mean(1, keepdims=True)
    moments = centred.mT @ centred
    ridge = _RIDGE * offsets.shape[1] * np.eye(offsets.shape[2])
    return np.linalg.solve(moments + ridge, centred.mT @ errors)


def _output(network: Any, scaled: np.ndarray) -> np.ndarray:
    return network.predict(scaled).reshape(len(scaled), -1)


def _trained(
    features: np.ndarray, targets: np.ndarray, layers: tuple[int, ...], seed: int, effort: float = 1
) -> Any:
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.neural_network import MLPRegressor

    network = MLPRegressor(
        hidden_layer_sizes=layers,
        alpha=_PENALTY,
        batch_size=min(_BATCH, len(features)),
        random_state=seed,
        warm_start=True,
        n_iter_no_change=10**6,
    )
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        # scikit-learn would swallow Ctrl-C, and go on with a half-trained network.
        warnings.filterwarnings("error", "Training interrupted")
        for rate, updates in _SCHEDULE:
            epochs = np.clip(updates * _BATCH / len(features), _FEWEST_EPOCHS, _MOST_EPOCHS)
            network.set_params(learning_rate_init=rate, max_iter=round(effort * epochs))
            try:
                network.fit(features, targets[:, 0] if targets.shape[1] == 1 else targets)
            except UserWarning:
                raise KeyboardInterrupt from None
    return network
