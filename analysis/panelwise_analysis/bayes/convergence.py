"""Rank-normalised split R-hat and effective sample size, after Vehtari and others (2021)."""

from statistics import NormalDist

import numpy as np

from panelwise_design.arrays import Floats


def diagnose(draws: Floats) -> tuple[Floats, Floats]:
    """(P,) R-hat and (P,) bulk effective sample size of (D, chains, P) draws."""
    half = len(draws) // 2
    halves = np.concatenate([draws[:half], draws[-half:]], axis=1)
    total = half * halves.shape[1]
    quantile = NormalDist().inv_cdf
    scores = np.array([quantile((rank + 0.625) / (total + 0.25)) for rank in range(total)])

    def normalised(x: Floats) -> Floats:
        flat = x.reshape(total, -1)
        result = np.empty_like(flat)
        np.put_along_axis(result, flat.argsort(axis=0), scores[:, None], axis=0)
        return result.reshape(x.shape)

    bulk = normalised(halves)
    tails = normalised(np.abs(halves - np.median(halves, axis=(0, 1))))
    r_hat = np.sqrt(np.maximum(*(np.divide(*_variances(x)) for x in (bulk, tails))))
    return r_hat, _effective_size(bulk)


def _variances(x: Floats) -> tuple[Floats, Floats]:
    """Over all chains, and within them."""
    within = x.var(axis=0, ddof=1).mean(axis=0)
    return within * (len(x) - 1) / len(x) + x.mean(axis=0).var(axis=0, ddof=1), within


def _effective_size(x: Floats) -> Floats:
    length, total = len(x), x.shape[0] * x.shape[1]
    power = np.abs(np.fft.rfft(x - x.mean(axis=0), 2 * length, axis=0)) ** 2
    covariance = np.fft.irfft(power.mean(axis=1), axis=0)[: length - length % 2] / length
    pooled, within = _variances(x)
    correlation = 1 - (within - covariance) / pooled
    correlation[0] = 1.0
    # Geyer's rule: sums of neighbouring lags are positive and fall, and the rest is noise.
    pairs = np.minimum.accumulate(np.maximum(correlation[::2] + correlation[1::2], 0), axis=0)
    size: Floats = total / np.maximum(2 * pairs.sum(axis=0) - 1, 1 / np.log10(total))
    return size
