"""Dense vectors for a node's words and for its numeric and categorical features."""

from collections.abc import Iterator, Sequence

import numpy as np
import torch
from scipy.sparse import csr_array, diags_array, hstack
from sklearn.feature_extraction import FeatureHasher
from sklearn.feature_extraction.text import HashingVectorizer
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import randomized_svd
from torch import Tensor

from sitgraph_core.graph import Features
from sitgraph_core.progress import Progress
from sitgraph_core.text import opening
from sitgraph_core.transforms import Transforms, fitting_rows

_RANK = 128
_MAX_COLUMNS = 16384
_MAX_WORD_TOKENS = 400
_MAX_DEVIATIONS = 4
_TEXTS_BETWEEN_REPORTS = 1024


def tf_idf(
    texts: Sequence[str], transforms: Transforms, progress: Progress | None = None
) -> csr_array:
    """Unit rows, one column for each common word. Words are hashed, so none is stored."""
    hasher = HashingVectorizer(alternate_sign=False, norm=None, dtype=np.float32)

    def openings() -> Iterator[str]:
        for number, text in enumerate(texts):
            if progress and not number % _TEXTS_BETWEEN_REPORTS:
                progress.advance("fitting")
            yield opening(text, _MAX_WORD_TOKENS)

    counts = _shared_columns(hasher.transform(openings()), "words", transforms)
    if not counts.shape[1]:
        return csr_array(counts)
    counts.data = 1 + np.log(counts.data)
    idf = transforms.fitted("words.idf", lambda: 1 + np.log(len(texts) / _column_sizes(counts)))
    return csr_array(normalize(counts @ diags_array(idf.numpy())), dtype=np.float32)


def word_vectors(words: csr_array, transforms: Transforms) -> Tensor:
    """`tf_idf` reduced by SVD: [num_nodes, at most _RANK]."""
    return _reduced(words, "words", transforms)


def feature_vectors(features: Sequence[Features], transforms: Transforms) -> Tensor:
    """Standardised numbers and one-hot categories, reduced by SVD. A missing number is average."""
    hasher = FeatureHasher(alternate_sign=False)
    # A sparse matrix cannot tell a zero from a missing number, so a second one marks presence.
    present = hasher.transform(dict.fromkeys(_numbers(row), 1) for row in features)
    values = hasher.transform(_numbers(row) for row in features)
    categories = hasher.transform(_categories(row) for row in features)
    columns = [
        _standardised(values, present, transforms),
        _shared_columns(categories, "categories", transforms),
    ]
    return _reduced(hstack(columns, format="csr"), "features", transforms)


def _numbers(features: Features) -> dict[str, float]:
    return {name: value for name, value in features.items() if not isinstance(value, str | bool)}


def _categories(features: Features) -> dict[str, str]:
    return {name: str(value) for name, value in features.items() if isinstance(value, str | bool)}


def _standardised(values: csr_array, present: csr_array, transforms: Transforms) -> csr_array:
    values = _shared_columns(values, "numbers", transforms, counted=present)
    present = _shared_columns(present, "numbers", transforms)
    if not present.shape[1]:
        return present
    # Counts of followers or shares span orders of magnitude; asinh is a logarithm with a sign.
    values.data = np.arcsinh(values.data)
    sizes = _column_sizes(present)
    mean = transforms.fitted("numbers.mean", lambda: np.ravel(values.sum(0)) / sizes)
    centred = values - present @ diags_array(mean.numpy())
    spread = transforms.fitted(
        "numbers.spread", lambda: np.sqrt(np.ravel(centred.power(2).sum(0)) / sizes)
    )
    scaled = csr_array(centred @ diags_array(1 / spread.numpy().clip(min=1e-9)))
    scaled.data = scaled.data.clip(-_MAX_DEVIATIONS, _MAX_DEVIATIONS)
    return scaled


def _column_sizes(matrix: csr_array) -> np.ndarray:
    return np.bincount(matrix.indices, minlength=matrix.shape[1])


def _shared_columns(
    matrix: csr_array, name: str, transforms: Transforms, counted: csr_array | None = None
) -> csr_array:
    """Keep the commonest columns. One that a single node has can teach nothing about another."""

    def commonest() -> np.ndarray:
        sizes = _column_sizes(matrix if counted is None else counted)
        shared = np.flatnonzero(sizes > 1)
        return shared[np.argsort(-sizes[shared], kind="stable")[:_MAX_COLUMNS]]

    return matrix[:, transforms.fitted(f"{name}.columns", commonest).numpy()]


def _reduced(matrix: csr_array, name: str, transforms: Transforms) -> Tensor:
    matrix = matrix.astype(np.float32)
    if matrix.shape[1] <= _RANK:
        return torch.from_numpy(matrix.toarray())
    # Half precision, because this is by far the largest transform to store.
    basis = transforms.fitted(f"{name}.basis", lambda: _basis(matrix).astype(np.float16))
    return torch.from_numpy(matrix @ basis.float().numpy())


def _basis(matrix: csr_array) -> np.ndarray:
    sample = matrix[fitting_rows(matrix.shape[0]).numpy()]
    return randomized_svd(sample, _RANK, n_iter=3, random_state=0)[2].T
