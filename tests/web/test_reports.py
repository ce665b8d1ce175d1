import io
import re
from collections import Counter

import docx
import numpy as np
import pytest

from panelwise.files.models import write_model
from panelwise.presentation.reports.card import model_card
from panelwise.presentation.reports.formats import report_file
from panelwise.presentation.reports.journal import journal_report
from panelwise_analysis.data.cases import random_cases
from panelwise_analysis.simulation import simulate_panel
from panelwise_design import Coding, ProfileSpace, parse_study
from tests.analysis.answer_sets import fitted
from tests.analysis.made_models import nec, plain
from tests.cli.commands import run
from tests.installation import SMALL, SMALL_WEIGHTS
from tests.kinds import DOCUMENTS, WEIGHTS
from tests.support import make_study
from tests.web.paper import on_paper
from tests.web.reading import MARKUP, page_text, table_rows, tree, with_markup, word_text

WARD = parse_study(SMALL)
TRIAGE = make_study(
    {
        "id": "benefit",
        "levels": [1, 2, 3],
        "coding": "steps",
        "direction": "raises",
        "sacred": True,
    },
    {"id": "cost", "levels": [1, 2, 3], "coding": "quadratic", "direction": "lowers"},
    options=["Ward", "Unit", "Home"],
    nests={"hospital": ["Ward", "Unit"]},
    interactions=[["benefit", "cost"]],
)


def simulated(study, experts=12, **options):
    weights = SMALL_WEIGHTS if not study.option_names else np.zeros(len(Coding(study).terms))
    if study.option_names:
        weights[2:4] = 0.8, -0.6
    levels = ProfileSpace(study).sample_scenarios(30, np.random.default_rng(0))
    answers = simulate_panel(study, weights, experts, leniency_sd=1.5).answer(study.values(levels))
    return fitted(study, answers, **options)


def html_of(model):
    return report_file(journal_report(model), "html")


def test_the_report_of_the_published_weights_has_the_papers_tables_and_figures():
    report = html_of(plain(*nec()))
    weights = table_rows(report, "Imported weights")
    assert weights[0] == ["Factor", "Level", "Weight", "Odds ratio"]
    assert weights[4:6] == [
        ["Gestational age", "24 weeks", "0", ""],
        ["", "26 weeks", "1.656", "5.24"],
    ]
    assert table_rows(report, "Factors and levels")[3][1] == "500 g; 650 g; 800 g; 1500 g"
    assert len(table_rows(report, "An invented example of a scenario")) == 15
    importance = tree(report).xpath("//svg[starts-with(@aria-label, 'Importance')]/text/text()")
    assert importance[importance.index("Parental preferences") + 1] == "13.0%"
    assert "What each factor contributes to “Surgery”" in page_text(report)
    for claim in ("We estimated", "clustered", "ρ²", "simulated"):
        assert claim not in page_text(report)


def test_the_html_report_needs_no_other_file():
    report = html_of(plain(*nec()))
    assert not tree(report).xpath("//*[@src or @href] | //script")
    assert report.count(b"url(") == report.count(b'url("data:')


@pytest.mark.parametrize(
    ("study", "options", "phrases"),
    [
        (
            WARD,
            {},
            ["a binary logit, by maximum likelihood", "by expert (12 clusters), with the CR2"],
        ),
        (WARD, {"estimator": "firth"}, ["by Firth's penalised likelihood"]),
        (WARD, {"experts": 1}, ["by 1 simulated expert to", "errors are classical"]),
        (WARD, {"model": "mixed"}, ["with 1 weight normally", "Standard deviation Constant"]),
        (WARD, {"model": "latent", "classes": 2}, ["(2) set in advance", "Class 2 Share of the"]),
        (TRIAGE, {}, ["a multinomial logit", "1 interaction: benefit × cost"]),
        (TRIAGE, {"model": "nested"}, ["a nested logit", "Nest (λ) hospital"]),
        (TRIAGE, {"model": "regret"}, ["a random regret minimisation model"]),
        (TRIAGE, {"model": "taboo"}, ["taboo trade-offs on benefit", "Taboo trade-off"]),
    ],
)
def test_report_and_card_say_what_was_really_fitted(study, options, phrases):
    model = simulated(study, **options)
    text, card = page_text(html_of(model)), page_text(report_file(model_card(model), "html"))
    assert [phrase for phrase in phrases if phrase not in text] == []
    assert "Priors and convergence" not in text
    for shown in (text, card):
        assert "based on simulated answers" in shown
        assert f"{model.fit.rho2:.2f}" in shown
        assert all(note.text in shown for note in model.notes)


def test_a_bayes_report_has_the_ml_table_beside_it_with_the_priors_and_convergence():
    model = simulated(WARD, estimator="bayes")
    report = html_of(model)
    own = table_rows(report, "Weights of a typical expert")
    beside = table_rows(report, "Weights of the population, by maximum likelihood")
    assert ("p" in own[0], "p" in beside[0]) == (False, True)
    assert own[2][2] == f"{model.weights[1].estimate:.3f}"
    assert beside[2][2] == f"{model.ml.weights[1].estimate:.3f}"
    assert all(prior in page_text(report) for prior in model.bayes.priors)
    assert f"R-hat was {model.bayes.r_hat:.3f}" in page_text(report)
    statistics = {row[0] for row in table_rows(report, "Fit statistics")}
    assert {"BIC †", "Log-loss on held-out experts", "McFadden's ρ²"} <= statistics
    assert "normal approximation" not in page_text(report)
    held_out = model.fit.held_out.model_copy(update={"approximate": True})
    released = model.model_copy(update={"fit": model.fit.model_copy(update={"held_out": held_out})})
    assert "each fold used a normal approximation" in page_text(html_of(released))


def test_a_weight_per_gram_keeps_its_digits():
    study = make_study({"id": "weight", "unit": "g", "levels": [500, 1500], "coding": "linear"})
    rows = table_rows(html_of(plain(study, [0, 0.000234])), "Imported weights")
    assert rows[2][:3] == ["weight", "per unit (g)", "0.000234"]


def test_word_and_html_hold_the_same_report_and_users_text_stays_text():
    report = journal_report(simulated(parse_study(with_markup(SMALL))))
    html, word = report_file(report, "html"), report_file(report, "docx")
    assert not tree(html).xpath("//script | //b | //i | //u")
    assert tree(html).findtext(".//h1") == MARKUP
    in_word = word_text(word)
    for element in tree(html).xpath("//h1 | //h2 | //h3 | //p | //td | //th | //figcaption"):
        assert " ".join(element.text_content().split()) in in_word
    document = docx.Document(io.BytesIO(word))
    assert len(document.inline_shapes) == len(tree(html).find_class("figure-block")) == 6
    assert "Simulated answers" in document.sections[0].footer.paragraphs[0].text


def pieces(text):
    """Between the places where a line may end. A number must stay whole."""
    return Counter(re.findall(r"[^\W_]+(?:[.,]\d+)*", text))


def test_libreoffice_lays_out_the_whole_report(tmp_path):
    scale = parse_study(DOCUMENTS["scale"])
    rated = simulate_panel(scale, WEIGHTS["scale"], 8).answer(random_cases(scale, 20))
    models = plain(*nec()), simulated(TRIAGE), fitted(scale, rated)
    files = [report_file(journal_report(model), "docx") for model in models]
    for file, sheets in zip(files, on_paper(files, tmp_path), strict=True):
        assert pieces(word_text(file)) - pieces(" ".join(s.text for s in sheets)) == Counter()
        figures = [len(re.findall(r"Figure \d+\. ", sheet.text)) for sheet in sheets]
        assert [len(sheet.pictures) for sheet in sheets] == figures
        assert sum(figures) == len(docx.Document(io.BytesIO(file)).inline_shapes) > 0
        for number, sheet in enumerate(sheets, 1):
            assert f"page {number}" in sheet.text.lower()
            assert [w.text for w in sheet.words if w.left < 2.1 or w.right > 18.9] == []
            assert all(width < 16.7 and height < 23 for width, height in sheet.pictures)


def test_the_command_writes_by_the_ending_and_otherwise_prints_the_prose(tmp_path):
    model = tmp_path / "model.json"
    model.write_bytes(write_model(plain(*nec(language="nl"))))
    run("report", model, "-o", tmp_path / "report.html")
    run("report", model, "--card", "-o", tmp_path / "card.DOCX")
    assert "randomly chosen expert" in page_text((tmp_path / "report.html").read_bytes())
    card = word_text((tmp_path / "card.DOCX").read_bytes())
    assert "Er is geen toets aan echte casussen vastgelegd" in card
    assert "follows the BAIT method" in run("report", model).out
    assert ".html or .docx" in run("report", model, "-o", tmp_path / "report.pdf", status=2).err
