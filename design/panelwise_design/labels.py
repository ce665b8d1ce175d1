"""Terms and levels as people read them."""

from collections.abc import Iterable

from panelwise_design.coding import Coding
from panelwise_design.doors import aside
from panelwise_design.errors import first_few

_MOST_NAMED = 12


def labelled(coding: Coding, names: Iterable[str]) -> tuple[str, ...]:
    """Terms and levels by their factors' labels: "Birth weight: 800" for `weight=800`.

    A class's weight and a spread go by the term that they belong to.
    """
    labels: dict[str, str] = {}
    endings, coding = coding.kind.weight_sets, coding.per_answer
    for factor, columns in zip(coding.study.factors, coding.factor_columns, strict=True):
        labels |= dict.fromkeys(coding.terms[columns], factor.name)
        labels |= {f"{factor.id}={name}": f"{factor.name}: {name}" for name in factor.level_names}
    for term, pair in zip(coding.terms[::-1], coding.products[::-1], strict=False):
        labels[term] = " × ".join(labels[coding.terms[k]] for k in pair)
    labels |= {f"nest={nest}": nest for nest in coding.study.nests}
    labels |= {f"nest={id}": name for id, name in coding.study.factor_names.items()}
    for ending in filter(None, endings):
        labels |= {term + ending: f"{own} ({ending[1:]})" for term, own in labels.items()}

    def label(name: str) -> str:
        spellings = (name, name.partition(": ")[2], name.removeprefix("sd(").removesuffix(")"))
        return next((labels[term] for term in spellings if term in labels), name)

    return tuple(dict.fromkeys(map(label, names)))


def named(coding: Coding, terms: Iterable[str]) -> str:
    """For a message: by their labels, and for a program as they are."""
    terms = list(terms)
    labels = labelled(coding, terms)
    listed = first_few([f"'{label}'" for label in labels], _MOST_NAMED)
    return listed if list(labels) == terms else listed + aside(first_few(terms, _MOST_NAMED))
