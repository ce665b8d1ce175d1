"""What every page must pass."""

import secrets
import shutil

from axe_playwright_python.base import AXE_SCRIPT, AxeResults

# The headless shell is the same engine without the windows around it, at a third of the cost.
_NAMES = ("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome")
CHROMIUM = next(filter(None, map(shutil.which, _NAMES)), None)
DESKTOP = {"width": 1280, "height": 860}
PHONE = {"width": 360, "height": 740}
_WCAG = {"type": "tag", "values": ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa"]}


def launch_chromium(playwright):
    flags = ["--disable-gpu", "--disable-quic", "--disable-sync", "--disable-software-rasterizer"]
    flags += ["--in-process-gpu", "--enable-features=NetworkServiceInProcess2"]
    return playwright.chromium.launch(executable_path=CHROMIUM, args=flags)


def check_accessible(page):
    """As it stands, the page passes axe at WCAG 2.1 AA, and on a phone it needs no side scroll."""
    if not page.evaluate("'axe' in window"):
        page.evaluate(AXE_SCRIPT)
    violations = "async (options) => ({violations: (await axe.run(options)).violations})"
    results = AxeResults(page.evaluate(violations, {"runOnly": _WCAG, "reporter": "no-passes"}))
    assert results.violations_count == 0, results.generate_report()
    assert page.locator("input[type=number]").count() == 0
    size = page.viewport_size
    page.set_viewport_size(PHONE)
    width = page.evaluate("document.documentElement.scrollWidth")
    page.set_viewport_size(size)
    assert width <= PHONE["width"]


def press(page, label, confirm=False):
    """Click a button, and with `confirm` its namesake in the question that follows."""
    page.get_by_role("button", name=label, exact=True).click()
    if confirm:
        page.get_by_role("dialog").get_by_role("button", name=label, exact=True).click()


def cookies_of(server, admin, role):
    """Of a new user who is signed in."""
    link = admin.post("/users", {"username": f"browser-{role}", "role": role})["link"]
    user = server.api(admin.key).using(None)
    user.post("/tickets/use", {"token": link.partition("#")[2], "password": secrets.token_hex()})
    jar = user.client.cookies.items()
    return [{"name": name, "value": value, "url": server.url} for name, value in jar]
