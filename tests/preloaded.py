"""What every `QuickServer` is forked from, so that they pay for imports and templates once."""

import gc
import os
import sys
from importlib import import_module
from pkgutil import walk_packages

from sqlalchemy.orm import configure_mappers

import panelwise
from panelwise.cli import main
from panelwise.core.database.schema import revisions
from panelwise.presentation.templating import environment
from tests.short_chains import SHORTEST, use

for module in walk_packages(panelwise.__path__, "panelwise."):
    import_module(module.name)
for name in ("statsmodels.discrete.discrete_model", "sklearn.linear_model", "sklearn.tree"):
    import_module(name)
configure_mappers()
revisions()
for template in environment("en", "").list_templates():
    environment("en", "").get_template(template)
use(SHORTEST)
gc.freeze()


def run(words, env, log):
    """As the command `panelwise`."""
    os.environ.clear()
    os.environ.update(env)
    os.chdir(log.parent)
    with log.open("a") as file:
        os.dup2(file.fileno(), 1)
        os.dup2(file.fileno(), 2)
    sys.exit(main(words))
