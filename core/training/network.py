"""Trains the network with Adagrad. Dropping most features at each step keeps it from leaning on any single word."""

import numpy as np
from attrs import frozen
from scipy.sparse import csr_matrix
from scipy.special import expit, softmax

from router_core.routing.model import OUTPUTS, UNITS
from router_core.values.task import Kind

EPOCHS, BATCH, RATE = 70, 128, 0.25
FEATURE_DROPOUT, UNIT_DROPOUT = 0.78, 0.2


@frozen
class Network:
    inputs: np.ndarray  # features by units
    unit_biases: np.ndarray
    outputs: np.ndarray  # units by outputs
    output_biases: np.ndarray


def train_network(examples: csr_matrix, targets: np.ndarray, random: np.random.Generator) -> Network:
    """A target that is NaN teaches nothing."""
    layers = [
        random.normal(0, 0.02, (examples.shape[1], UNITS)),
        np.zeros(UNITS),
        random.normal(0, 0.3, (UNITS, len(OUTPUTS))),
        np.zeros(len(OUTPUTS)),
    ]
    layers = [layer.astype(np.float32) for layer in layers]
    squares = [np.full_like(layer, 0.003) for layer in layers]
    for _ in range(EPOCHS):
        order = random.permutation(len(targets))
        thinned = examples[order]
        thinned.data *= _dropout(thinned.nnz, FEATURE_DROPOUT, random)
        thinned.eliminate_zeros()
        for start in range(0, len(order), BATCH):
            batch = slice(start, start + BATCH)
            gradients = _gradients(Network(*layers), thinned[batch], targets[order[batch]], random)
            for layer, square, (where, gradient) in zip(layers, squares, gradients, strict=True):
                square[where] += gradient**2
                layer[where] -= RATE * gradient / np.sqrt(square[where])
    return Network(*layers)


def _gradients(network: Network, batch: csr_matrix, targets: np.ndarray, random: np.random.Generator):
    """For each layer, the part that this batch moves and the gradient of the cross-entropy there."""
    used, columns = np.unique(batch.indices, return_inverse=True)
    batch = csr_matrix((batch.data, columns, batch.indptr), shape=(len(targets), len(used)))
    sums = batch @ network.inputs[used] + network.unit_biases
    gates = (sums > 0) * _dropout(sums.shape, UNIT_DROPOUT, random)
    units = sums * gates
    logits = units @ network.outputs + network.output_biases
    chances = np.hstack([softmax(logits[:, : len(Kind)], axis=1), expit(logits[:, len(Kind) :])])
    errors = np.nan_to_num(chances - targets) * (8 / BATCH)
    unit_errors = errors @ network.outputs.T * gates
    return [(used, batch.T @ unit_errors), (..., unit_errors.sum(0)), (..., units.T @ errors), (..., errors.sum(0))]


def _dropout(shape, share: float, random: np.random.Generator) -> np.ndarray:
    return (random.random(shape) >= share).astype(np.float32) / (1 - share)
