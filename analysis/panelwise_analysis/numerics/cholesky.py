"""The inverses of many Cholesky roots, at a fraction of the work of general inverses."""

import numpy as np

from panelwise_design.arrays import Floats


def inverse_roots(matrices: Floats) -> Floats:
    """(C, K, K) lower triangles R, each with R′R the inverse of a positive definite matrix."""
    from scipy.linalg.lapack import dtrtri

    roots = np.asarray(np.linalg.cholesky(matrices), dtype=float)
    for root in roots:
        root[:] = dtrtri(root.T, overwrite_c=True)[0].T
    return roots
