"""Whether new nodes are further from the labelled ones than earlier nodes are."""

from scipy.stats import fisher_exact
from torch import Tensor

# So many of the earlier nodes count as unlike the labelled ones.
_USUAL_SHARE = 0.1
# It is asked again after every few nodes, so chance must be all but ruled out.
_ALARMING_SHARE, _CHANCE = 0.2, 1e-3


def unlike_share(labelled: Tensor, earlier: Tensor, new: Tensor) -> tuple[float, bool]:
    """Each is text vectors. Returns the share of `new` that is unlike, and whether that alarms."""
    of_earlier, of_new = ((part @ labelled.T).amax(dim=1) for part in (earlier, new))
    cut = of_earlier.quantile(_USUAL_SHARE)
    counts = [[int((part < cut).sum()), int((part >= cut).sum())] for part in (of_new, of_earlier)]
    share = counts[0][0] / len(new)
    is_unlikely = fisher_exact(counts, alternative="greater").pvalue < _CHANCE
    return share, bool(share >= _ALARMING_SHARE and is_unlikely)
