import json

from tests.cli.commands import run
from tests.files.test_covariance import APOLLO, APOLLO_WEIGHTS, STUDY


def test_a_covariance_is_imported_and_a_fault_names_its_file(tmp_path):
    study, weights, matrix, model = (tmp_path / n for n in ("s.yaml", "w.csv", "c.csv", "m.json"))
    study.write_text(json.dumps(STUDY.document()))
    weights.write_text(APOLLO_WEIGHTS)
    matrix.write_text(APOLLO)
    run("import-model", study, weights, "--covariance", matrix, "-o", model)
    assert round(json.loads(model.read_text())["covariance"]["matrix"][0][0], 9) == 0.16
    matrix.write_text(APOLLO.replace("0.09", "-0.09"))
    assert "c.csv" in run("import-model", study, weights, "--covariance", matrix, status=2).err
