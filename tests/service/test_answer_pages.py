import pytest

from panelwise.features.experts import download
from panelwise.features.studies.service import get_study
from tests.installation import SMALL


@pytest.mark.parametrize(("options", "amended"), [(1, False), (2, False), (1, True), (2, True)])
def test_a_page_of_answers_is_a_window_on_the_table_and_reads_only_its_experts(
    api, database, monkeypatch, options, amended
):
    document = SMALL | ({"options": 2, "opt_out": "Neither"} if options > 1 else {})
    api.open_study(document)
    api.add_answers(document, experts=4, scenarios=10)
    me = api.using(api.invite()["token"])
    me.put(f"/survey/answers/{me.get('/survey/next')['scenario']['id']}", {"cannot_judge": "other"})
    if amended:
        age, _, support = document["factors"]
        fewer = document | {"factors": [age, support | {"levels": ["None", "Some"]}]}
        api.post("/studies/ward/rounds", {"study": fewer})
    with database.read() as session:
        header, rows = download.Download(session, get_study(session, "ward")).whole()
    table, read = [dict(zip(header, cells, strict=True)) for cells in rows], []
    assert {own.get("outdated") for own in table} == ({None, "yes"} if amended else {None})
    whole = api.get("/studies/ward/answers", params={"limit": 1000})["items"]
    assert [own | {"seconds": 0} for own in whole] == [own | {"seconds": 0} for own in table]

    def counting(study, answers, **more):
        read.append(answers.experts)
        return answer_rows(study, answers, **more)

    answer_rows = download.answer_rows
    monkeypatch.setattr(download, "answer_rows", counting)
    for offset in range(0, len(table) + 7, 7):
        page = api.get("/studies/ward/answers", params={"limit": 7, "offset": offset})
        assert (page["items"], page["total"]) == (whole[offset : offset + 7], len(table))
    assert max(read) in ((2, 3) if amended else (2,))
