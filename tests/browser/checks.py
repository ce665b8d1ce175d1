"""What every page must pass."""

import re
import secrets
import shutil

from axe_playwright_python.base import AXE_SCRIPT, AxeResults

# The headless shell is the same engine without the windows around it, at a third of the cost.
_NAMES = ("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome")
CHROMIUM = next(filter(None, map(shutil.which, _NAMES)), None)
DESKTOP = {"width": 1280, "height": 860}
PHONE = {"width": 360, "height": 740}
SMALL_PHONE = {"width": 320, "height": 568}
_WCAG = {"type": "tag", "values": ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa"]}


def launch_chromium(playwright):
    flags = ["--disable-gpu", "--disable-quic", "--disable-sync", "--disable-software-rasterizer"]
    flags += ["--in-process-gpu", "--enable-features=NetworkServiceInProcess2"]
    return playwright.chromium.launch(executable_path=CHROMIUM, args=flags)


# A word may break after a hyphen, and anywhere if it is too long for any column of a phone.
_BROKEN_WORDS = r"""() => {
  const broken = [], range = new Range();
  const word = /(?<![^\s(‘“-])\p{L}{2,22}(?![\p{L}\d_@/])/gu;
  const texts = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
  while (texts.nextNode()) {
    const text = texts.currentNode;
    if (!text.parentElement.checkVisibility()) continue;
    for (const { 0: letters, index } of text.data.matchAll(word)) {
      range.setStart(text, index);
      range.setEnd(text, index + letters.length);
      const [first, ...rest] = range.getClientRects();
      if (rest.some((part) => part.top > first.top + first.height / 2)) broken.push(letters);
    }
  }
  return broken;
}"""


def check_fits_a_phone(page):
    """As it stands, the page needs no side scroll on a small phone, and breaks no word."""
    size = page.viewport_size
    page.set_viewport_size(SMALL_PHONE)
    width = page.evaluate("document.documentElement.scrollWidth")
    broken = page.evaluate(_BROKEN_WORDS)
    page.set_viewport_size(size)
    assert (width, broken) == (SMALL_PHONE["width"], []), page.url


def check_accessible(page):
    """As it stands, the page passes axe at WCAG 2.1 AA, and fits a phone."""
    if not page.evaluate("'axe' in window"):
        page.evaluate(AXE_SCRIPT)
    violations = "async (options) => ({violations: (await axe.run(options)).violations})"
    results = AxeResults(page.evaluate(violations, {"runOnly": _WCAG, "reporter": "no-passes"}))
    assert results.violations_count == 0, results.generate_report()
    assert page.locator("input[type=number]").count() == 0
    check_fits_a_phone(page)


def printed_pages(page):
    return len(re.findall(rb"/Type\s*/Page\b", page.pdf(format="A4")))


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
