"""Work that many tests would repeat, done once: fitting the same answers, and compiling SQL."""

import hashlib
import os
import pickle
from dataclasses import astuple
from functools import partial
from pathlib import Path

import pytest
from sqlalchemy import create_engine

from panelwise_analysis.bayes.posterior import RUN
from panelwise_analysis.fitting.entry import fit


@pytest.fixture(scope="session")
def fits_folder(tmp_path_factory):
    """`.ci/run` names a new one for all its processes."""
    return Path(os.environ.get("PANELWISE_TEST_FITS") or tmp_path_factory.mktemp("fits"))


@pytest.fixture(autouse=True)
def fitting_once(fits_folder, monkeypatch):
    """A fit's inputs and its seed determine it."""

    def fit_once(study, answers, options, *, prior, progress):
        inputs = pickle.dumps((repr((study, options, prior, RUN)), astuple(answers)))
        file = fits_folder / hashlib.sha256(inputs).hexdigest()
        if file.exists():
            return pickle.loads(file.read_bytes())
        model = fit(study, answers, options, prior=prior, progress=progress)
        unfinished = file.with_suffix(f".{os.getpid()}")
        unfinished.write_bytes(pickle.dumps(model))
        unfinished.replace(file)
        return model

    monkeypatch.setattr("panelwise.features.models.work.fit", fit_once)


class _Compiled(dict):
    """Each engine has a dialect of its own, which SQLAlchemy puts first in the key."""

    def get(self, key):
        return super().get((key[0].name, *key[1:]))

    def __setitem__(self, key, statement):
        super().__setitem__((key[0].name, *key[1:]), statement)


_sharing_engine = partial(create_engine, execution_options={"compiled_cache": _Compiled()})


@pytest.fixture(autouse=True)
def compiling_once(monkeypatch):
    """As in a server, which keeps one engine where each test makes its own."""
    monkeypatch.setattr("panelwise.core.database.connection.create_engine", _sharing_engine)
