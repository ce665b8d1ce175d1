"""Runs under a Python that has stochtree and NumPyro."""

import time

import numpy as np
from peer_pipe import serve


def bart(values, choice, cases):
    """A probit BART with stochtree's default priors."""
    from stochtree import BARTModel, OutcomeModel

    model = BARTModel()
    general = {"outcome_model": OutcomeModel(outcome="binary", link="probit"), "random_seed": 0}
    general["sample_sigma2_global"] = False
    model.sample(values, choice, num_burnin=200, num_mcmc=400, general_params=general)
    draws = model.predict(cases, terms="y_hat", scale="probability")
    mean = draws.mean(axis=1)
    return mean, *np.quantile(draws, [0.025, 0.975], axis=1), np.abs(draws.T - mean).mean()


def hierarchical_logit(x, choice, expert):
    """The CPU seconds that NUTS takes for four chains of 500 draws after 500 of warm-up."""
    import jax
    import numpyro
    from numpyro import distributions as d

    def model():
        mean = numpyro.sample("mean", d.Normal(0, 1).expand([x.shape[1]]))
        sd = numpyro.sample("sd", d.HalfNormal(0.5).expand([x.shape[1]]))
        own = numpyro.sample("own", d.Normal(0, 1).expand([expert.max() + 1, x.shape[1]]))
        numpyro.sample("y", d.Bernoulli(logits=((mean + sd * own)[expert] * x).sum(1)), obs=choice)

    start = time.process_time()
    run = numpyro.infer.MCMC(
        numpyro.infer.NUTS(model),
        num_warmup=500,
        num_samples=500,
        num_chains=4,
        chain_method="vectorized",
        progress_bar=False,
    )
    run.run(jax.random.key(0))
    run.get_samples()["mean"].block_until_ready()
    return time.process_time() - start


serve(bart, hierarchical_logit)
