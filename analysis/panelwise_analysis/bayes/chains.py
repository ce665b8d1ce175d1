"""Markov chains that run in step, so that each array operation serves all of them.

An expert's effects are the mean effects, plus spread times deviation for the expert and for the
expert's group. One sweep has four parts, each of which leaves the posterior as it is:

1. A stretch of all log-odds at once, and `Mixture.update`, which leaves a normal prior.
2. Hamiltonian Monte Carlo on effects, spreads and deviations. Its mass is that normal prior's
   precision plus the answers' information, so a few leapfrog steps are enough.
3. Moves that hold each expert's own effects still (Yu and Meng's interweaving). They mix well where
   part 2 does not: when each expert's answers say much about that expert.
4. A `Jump`, which mixes well where the answers say little about an effect.
"""

import numpy as np

from panelwise_analysis.bayes.jumps import Jump
from panelwise_analysis.bayes.mixture import Mixture, Weighing
from panelwise_analysis.bayes.prior import Normal, Prior
from panelwise_analysis.models.families.tiled_logit import Singles, TiledLogit
from panelwise_design.arrays import Floats, Ints

_TRAJECTORY = 3.3
"""In conditional standard deviations. Longer than a quarter turn, to carry the wider directions."""
_MOST_STEPS = 64
_SPREAD_MASS = 0.3
"""Given the deviations a spread is known far better than it is overall, so it is made light."""
_ACCEPTANCE = 0.75
_LEAST_STRETCH = 0.1
"""Where the answers fix the scale more closely than this, the other moves are enough."""


class Chains:
    def __init__(
        self,
        prior: Prior,
        likelihood: TiledLogit,
        group: Ints | None,
        start: Normal,
        count: int,
        rng: np.random.Generator,
    ):
        self.prior, self.likelihood, self.group, self.rng = prior, likelihood, group, rng
        experts, width = likelihood.experts, prior.basis.width
        self.tiers = [slice(0, experts)]
        """The units of each tier."""
        if group is not None:
            self.tiers.append(slice(experts, experts + group.max() + 1))
            self._members = np.eye(group.max() + 1, dtype=np.float32)[group].T
        self._to_effects = prior.basis.membership.T * prior.spread_shape
        # Chains that start apart are what lets R-hat see a failure to mix.
        noise = rng.normal(size=(count, width)) @ np.linalg.cholesky(start.covariance).T
        self.effects: Floats = start.mean + 1.5 * noise
        self.mixture = Mixture(prior, count, len(self.tiers), rng)
        self.mixture.update(self.mixture.weigh(self.prior.log_densities(self.effects), None))
        self.spreads: Floats = self.mixture.unit * rng.uniform(0.1, 0.4, self.mixture.unit.shape)
        self.mixture.draw_shared(self.spreads)
        self.deviations = rng.standard_normal((self.tiers[-1].stop, count, width), np.float32)
        """(U, C, K) standard normal in the prior."""
        self.step: float = min(0.4, 2.0 * (len(self.deviations) * width) ** -0.25)

    @property
    def sds(self) -> Floats:
        """(C, T, K) the standard deviation of each effect in each tier."""
        return np.abs(self.spreads @ self._to_effects)

    def warm_up(self, sweeps: int) -> None:
        """Tune the mass and the step. These sweeps are no draws from the posterior."""
        for sweep in range(sweeps):
            if sweep in (0, sweeps // 8, sweeps // 3, 2 * sweeps // 3):
                self._measure_information()
            gain = 1.0 if sweep < 2 * sweeps // 3 else 0.25
            self.step = min(1.0, self.step * np.exp(gain * 0.5 * (self.sweep() - _ACCEPTANCE)))

    def sweep(self) -> float:
        """Move every chain once, and return the mean probability of accepting the trajectory."""
        self.mixture.update(self._stretch_all())
        acceptance = self._hamiltonian_move()
        self.mixture.draw_shared(self.spreads)
        self._shift_effects()
        if self.group is not None:
            self._shift_groups()
        self._rescale_spreads()
        self._jump()
        return acceptance

    def _signed_sds(self, spreads: Floats) -> Singles:
        return (spreads.transpose(1, 0, 2) @ self._to_effects).astype(np.float32)

    def _weights(self, effects: Floats, sds: Singles, deviations: Singles) -> Singles:
        weights: Singles = deviations[self.tiers[0]] * sds[0]
        centre = effects.astype(np.float32)
        if self.group is not None:
            centre = (centre + deviations[self.tiers[1]] * sds[1])[self.group]
        weights += centre
        return weights

    def _by_tier(self, by_expert: Singles) -> list[Singles]:
        if self.group is None:
            return [by_expert]
        summed = self._members @ by_expert.reshape(len(by_expert), -1)
        return [by_expert, summed.reshape(-1, *by_expert.shape[1:])]

    def _measure_information(self) -> None:
        weights = self._weights(self.effects, self._signed_sds(self.spreads), self.deviations)
        self._information, by_expert = self.likelihood.information(weights)
        self._jumps = Jump(self.prior, self._information)
        along = np.vecdot(self.effects @ self._information, self.effects).mean()
        # Twice the standard deviation of the log of a stretch, to which the prior adds a little.
        self._stretch = 2 / np.sqrt(along + 10)
        variances = (self.sds**2).mean(axis=0)
        by_tier = self._by_tier(by_expert.astype(np.float32))
        mass = np.concatenate([1 + v * own for v, own in zip(variances, by_tier, strict=True)])
        self._lightness = np.repeat(1 / mass[:, None], len(self.effects), 1).astype(np.float32)
        self._spread_information = _SPREAD_MASS * np.diag(
            self._to_effects**2 @ by_expert.sum(axis=0)
        )

    def _stretch_all(self) -> Weighing:
        """Multiply every effect and spread by one number, with the sizes summed out.

        Few answers say little of how consistent the experts are. That is then the widest direction
        of the posterior, and one that sizes and effects would only creep along in turns.
        """
        rng, count = self.rng, len(self.effects)
        present = self.mixture.weigh(self.prior.log_densities(self.effects), self.spreads)
        if self._stretch < _LEAST_STRETCH:
            return present
        # Short steps are of little use, so the proposal has a hump on either side.
        log_ratio = self._stretch * rng.choice([-1, 1], count) * rng.normal(1, 0.3, count)
        ratio = np.exp(log_ratio)[:, None]
        effects, spreads = self.effects * ratio, self.spreads * ratio[..., None]
        proposed = self.mixture.weigh(self.prior.log_densities(effects), spreads)
        weights = self._weights(self.effects, self._signed_sds(self.spreads), self.deviations)
        fit = self.likelihood.energy(weights) - self.likelihood.energy(weights * np.float32(ratio))
        jacobian = (effects[0].size + spreads[0].size) * log_ratio
        kept = (
            -rng.exponential(size=count) > fit + proposed.log_total - present.log_total + jacobian
        )
        for new, old in zip(
            (effects, spreads, *proposed), (self.effects, self.spreads, *present), strict=True
        ):
            new[kept] = old[kept]
        self.effects, self.spreads = effects, spreads
        return proposed

    def _hamiltonian_move(self) -> float:
        rng, mixture, count = self.rng, self.mixture, len(self.effects)
        width, lightness = self.prior.basis.width, self._lightness
        # Effects and spreads travel as one vector, whose prior and mass are block-diagonal.
        position = np.concatenate([self.effects, self.spreads.reshape(count, -1)], axis=1)
        precision, root = np.zeros((2, count, position.shape[1], position.shape[1]))
        pull = np.zeros_like(position)
        pull[:, :width] = mixture.pull
        parts = [(mixture.precision, self._information)]
        parts += [(p, self._spread_information) for p in mixture.spread_precision().swapaxes(0, 1)]
        start = 0
        for part, information in parts:
            own = slice(start, start := start + part.shape[1])
            precision[:, own, own] = part
            root[:, own, own] = np.linalg.inv(np.linalg.cholesky(part + information))

        def split(position: Floats) -> tuple[Floats, Floats]:
            return position[:, :width], position[:, width:].reshape(self.spreads.shape)

        def energy() -> Floats:
            effects, spreads = split(position)
            weights = self._weights(effects, self._signed_sds(spreads), deviations)
            local = deviations * deviations + velocity * velocity / lightness
            shared = position * (0.5 * np.matvec(precision, position) - pull) + 0.5 * momentum**2
            total: Floats = self.likelihood.energy(weights) + shared.sum(axis=1)
            total += 0.5 * local.sum(axis=0, dtype=np.float64).sum(axis=1)
            return total

        def kick(time: float) -> None:
            effects, spreads = split(position)
            sds = self._signed_sds(spreads)
            gradient = self.likelihood.gradient(self._weights(effects, sds, deviations))
            by_tier = self._by_tier(gradient)
            slopes = [gradient.sum(axis=0)]
            for units, sd, slope in zip(self.tiers, sds, by_tier, strict=True):
                slopes.append(np.einsum("uck,uck->ck", slope, deviations[units]) @ from_effects)
                slope *= sd
                slope += deviations[units]
                slope *= strides[time][units]
                velocity[units] -= slope
            force = np.concatenate(slopes, axis=1) + np.matvec(precision, position) - pull
            momentum[:] -= (time * push) * np.matvec(root, force)

        # A step of its own for each chain frees one that the common step would leave stuck.
        step = self.step * rng.uniform(0.7, 1.3, (count, 1))
        steps = min(_MOST_STEPS, int(np.ceil(_TRAJECTORY * rng.uniform(0.5, 1.4) / self.step)))
        # With these in place of the step, a direction whose mass is right moves without error.
        drift, push = np.sin(step), 2 * np.tan(step / 2)
        single, stride = (np.repeat(x, width, axis=1).astype(np.float32) for x in (drift, push))
        strides = {1.0: stride * lightness, 0.5: 0.5 * stride * lightness}
        from_effects = self._to_effects.T
        deviations = self.deviations.copy()
        velocity = rng.standard_normal(deviations.shape, np.float32) * np.sqrt(lightness)
        momentum = rng.standard_normal(position.shape)
        # A trajectory that diverges ends with an energy that is not finite, and is rejected.
        with np.errstate(over="ignore", invalid="ignore", under="ignore"):
            before = energy()
            kick(0.5)
            for leap in range(steps):
                position += drift * np.vecmat(momentum, root)
                deviations += single * velocity
                kick(1.0 if leap < steps - 1 else 0.5)
            chance = np.nan_to_num(np.exp(np.minimum(before - energy(), 0.0)))
        rejected = rng.random(count) >= chance
        effects, spreads = split(position)
        effects[rejected], spreads[rejected] = self.effects[rejected], self.spreads[rejected]
        deviations[:, rejected] = self.deviations[:, rejected]
        self.effects, self.spreads, self.deviations = effects, spreads, deviations
        return float(chance.mean())

    def _shift_effects(self) -> None:
        """Draw the mean effects given the effects of the top tier's units."""
        deviations, sd = self.deviations[self.tiers[-1]], self.spreads[:, -1] @ self._to_effects
        prior = self.mixture.precision
        # In units of the spread, which keeps the system well posed as the spread nears zero.
        precision = prior * sd[:, :, None] * sd[:, None, :] + len(deviations) * np.eye(sd.shape[1])
        pull = deviations.sum(axis=0) + sd * (self.mixture.pull - np.matvec(prior, self.effects))
        pull += np.matvec(np.linalg.cholesky(precision), self.rng.normal(size=sd.shape))
        shift = np.linalg.solve(precision, pull[..., None])[..., 0]
        self.effects = self.effects + sd * shift
        deviations -= shift.astype(np.float32)

    def _shift_groups(self) -> None:
        """Draw each group's effects given those of its experts."""
        experts, groups = (self.deviations[units] for units in self.tiers)
        within, between = self.spreads.transpose(1, 0, 2) @ self._to_effects
        ratio = between / within
        precision = 1 + self._members.sum(axis=1)[:, None, None] * ratio**2
        shift = (ratio * self._by_tier(experts)[1] - groups) / precision
        shift += self.rng.normal(size=shift.shape) / np.sqrt(precision)
        groups += shift.astype(np.float32)
        experts -= (ratio * shift).astype(np.float32)[self.group]

    def _rescale_spreads(self) -> None:
        """Draw each spread, and its sign, given spread times deviation."""
        basis, rng, shape = self.prior.basis, self.rng, self.spreads.shape
        tiers = [self.deviations[units] for units in self.tiers]
        squares = np.stack([np.einsum("uck,uck->ck", u, u) for u in tiers], 1) @ basis.membership
        counts = np.outer([len(u) for u in tiers], basis.membership.sum(axis=0))
        # The proposal is the exact conditional under a prior that is flat in the logarithm.
        ratio = np.sqrt(squares / rng.chisquare(counts, shape))
        ratios = np.stack([np.ones(shape), ratio])
        same, flipped = (
            self.mixture.spread_log_density(s * ratios * self.spreads) for s in (1, -1)
        )
        either = np.logaddexp(same, flipped)
        accepted = -rng.exponential(size=shape) < either[1] - either[0] + np.log(ratio)
        keep_sign = -rng.exponential(size=shape) < np.where(accepted, *(same - either)[::-1])
        change = np.where(accepted, ratio, 1.0) * np.where(keep_sign, 1.0, -1.0)
        self.spreads = self.spreads * change
        for t, deviations in enumerate(tiers):
            deviations /= change[:, t, basis.block_of].astype(np.float32)

    def _jump(self) -> None:
        jump, sds = self._jumps, self._signed_sds(self.spreads)
        field = jump.field(self.effects, self.rng)

        def look_from(effects: Floats) -> tuple[Floats, Weighing, Floats]:
            """The stand-in's pull, its weighing, and the parts of the ratio that belong here."""
            weights = self._weights(effects, sds, self.deviations)
            pull = (
                field + effects @ jump.information - self.likelihood.gradient(weights).sum(axis=0)
            )
            weighing = self.mixture.weigh(jump.log_evidence(pull), self.spreads)
            energy = self.likelihood.energy(weights) - jump.log_field(field, effects)
            return pull, weighing, energy + weighing.log_total

        pull, weighing, here = look_from(self.effects)
        effects = jump.draw(pull, *self.mixture.draw(weighing), self.rng)
        pull_back, _, there = look_from(effects)
        here += jump.log_stand_in(pull_back, self.effects)
        there += jump.log_stand_in(pull, effects)
        accepted = -self.rng.exponential(size=len(effects)) < here - there
        self.effects = np.where(accepted[:, None], effects, self.effects)
