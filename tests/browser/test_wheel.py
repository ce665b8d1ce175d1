"""The demo, from the built wheel and another folder: what a newcomer does first."""

import os
import re
import subprocess
import sys
import zipfile

from playwright.sync_api import expect

from tests.browser.checks import press
from tests.installation import COMMAND, Server
from tests.support import ROOT


def test_the_wheels_demo_takes_an_answer_and_assesses_a_case(new_page, tmp_path):
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path]
    subprocess.run(build, cwd=ROOT, check=True, capture_output=True)
    site = tmp_path / "site"
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(site)
    env = {"PYTHONPATH": str(site), "XDG_DATA_HOME": str(tmp_path), "HOME": str(tmp_path)}
    for package in ("", "_analysis", "_design", "_migrations"):
        where = [sys.executable, "-c", f"import panelwise{package} as p; print(p.__file__)"]
        assert str(site) in subprocess.check_output(where, env=os.environ | env, text=True)

    unused = tmp_path / "not-the-demos.sqlite3"
    demo = Server(f"sqlite:///{unused}", tmp_path / "log", command=[*COMMAND, "demo"], env=env)
    with demo:
        sign_in, survey = re.findall(r"http://\S+", demo.output)
        page = new_page(demo.url)
        page.goto(survey)
        press(page, "Start")
        for position in (2, 3):
            press(page, "Surgery")
            expect(page.get_by_role("heading", level=1)).to_contain_text(f"{position} of 35")

        page.goto(sign_in)
        press(page, "Continue")
        page.get_by_role("link", name="Assess a case").click()
        page.get_by_label("Gestational age").fill("24")
        page.get_by_label("Interpretation of cerebral ultrasound").select_option("Good prognosis")
        expect(page.locator("#value-0-1-effect [data-colour=red]")).to_be_visible()
        expect(page.locator("#value-0-8-effect [data-colour=green]")).to_be_visible()
        expect(page.locator(".statement")).to_contain_text(re.compile("simulated", re.IGNORECASE))
    assert not unused.exists()
