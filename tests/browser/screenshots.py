"""The README's pictures, taken from a fresh demo: `python -m tests.browser.screenshots`."""

import csv
import io
import re
import tempfile
from pathlib import Path

from PIL import Image
from playwright.sync_api import expect, sync_playwright

from tests.browser.checks import launch_chromium, press
from tests.installation import COMMAND, Server
from tests.support import EXAMPLES, ROOT

FOLDER = ROOT / "docs/screenshots"
MOST_BYTES = 200_000


def save(page, name):
    page.evaluate("document.activeElement.blur()")
    page.mouse.move(0, 0)
    picture = Image.open(io.BytesIO(page.screenshot(animations="disabled"))).convert("RGB")
    path = FOLDER / f"{name}.png"
    picture.quantize(method=Image.Quantize.MAXCOVERAGE, kmeans=1, dither=Image.Dither.NONE).save(
        path, optimize=True
    )
    assert path.stat().st_size < MOST_BYTES, path


def first_case():
    with (EXAMPLES / "nec-cases.csv").open(encoding="utf-8", newline="") as file:
        return {k: v for k, v in next(csv.DictReader(file)).items() if k != "case"}


def desktop(browser, url, sign_in):
    page = browser.new_page(base_url=url, viewport={"width": 1280, "height": 1130})
    page.goto(sign_in)
    press(page, "Continue")
    page.wait_for_url("**/studies")

    page.goto("/studies/nec/assess")
    for factor, value in first_case().items():
        control = page.locator(f"[data-factor={factor}]")
        (control.fill if value.isdecimal() else control.select_option)(value)
    expect(page.locator("body.stale")).to_have_count(0)
    expect(page.locator("[data-colour=red]").first).to_be_visible()
    page.evaluate("scrollTo(0, 0)")
    save(page, "assess")

    page.goto("/studies/nec/results")
    save(page, "results")

    # The demo's own study is frozen, so this is a copy.
    page.goto("/studies/nec/define")
    with page.expect_navigation():
        press(page, "Make a copy")
    page.reload()
    expect(page.locator("#size")).to_contain_text("weights")
    save(page, "define")


def phone(browser, link):
    size = {"width": 390, "height": 900}
    page = browser.new_page(viewport=size, device_scale_factor=2, is_mobile=True, has_touch=True)
    page.goto(link)
    page.locator("form.welcome").wait_for()
    for consent in page.get_by_role("checkbox").all():
        consent.check()
    press(page, "Start")
    expect(page.locator("[data-answer]").first).to_be_enabled()
    save(page, "survey")


def main():
    FOLDER.mkdir(exist_ok=True)
    expect.set_options(timeout=60_000)
    with tempfile.TemporaryDirectory() as home, sync_playwright() as playwright:
        # The demo keeps its database in the user's data folder.
        env = {"HOME": home, "XDG_DATA_HOME": home}
        with Server("", Path(home, "log"), command=(*COMMAND, "demo"), env=env) as server:
            links = dict(re.findall(r"^(Sign in|Survey): +(\S+)", server.output, re.MULTILINE))
            browser = launch_chromium(playwright)
            desktop(browser, server.url, links["Sign in"])
            phone(browser, links["Survey"])


if __name__ == "__main__":
    main()
