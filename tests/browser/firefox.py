"""A stock Firefox, driven by Mozilla's Marionette. Playwright can only drive its own build."""

import shutil
from contextlib import contextmanager

from marionette_driver import By, Wait
from marionette_driver.errors import NoSuchElementException, StaleElementException
from marionette_driver.marionette import Marionette

from tests.postgres import free_port
from tests.support import need

FIREFOX = shutil.which("firefox-esr") or shutil.which("firefox")
# Marionette turns off updates and telemetry. Without names or a proxy, nothing else can call home.
_OFFLINE = {"network.dns.disabled": True, "network.proxy.type": 0}
_THRIFTY = {
    "browser.newtabpage.enabled": False,
    "dom.ipc.processPrelaunch.enabled": False,
    "fission.autostart": False,
    "layout.frame_rate": 10,
}
_ERRORS = """
    return Services.console.getMessageArray()
      .filter((m) => m instanceof Ci.nsIScriptError && m.flags === m.errorFlag)
      .filter((m) => m.sourceName.startsWith("http://127.0.0.1") || m.category.startsWith("CSP"))
      .map((m) => m.errorMessage);
"""


class Firefox(Marionette):
    def wait(self, condition):
        passing = (NoSuchElementException, StaleElementException)
        return Wait(self, 60, ignored_exceptions=passing).until(lambda _: condition())

    def find(self, selector, text=""):
        """The first element that is shown, enabled and has this text, once there is one."""

        def found():
            every = self.find_elements(By.CSS_SELECTOR, selector)
            return next((e for e in every if e.text and text in e.text and e.is_enabled()), None)

        return self.wait(found)

    def field(self, label):
        return self.find_element(By.ID, self.find("label", label).get_attribute("for"))

    def press(self, key):
        self.actions.sequence("key", "keyboard").send_keys(key).perform()

    def errors(self):
        """Those of the pages' scripts so far, and breaches of the content security policy."""
        with self.using_context("chrome"):
            return self.execute_script(_ERRORS)


@contextmanager
def launch_firefox(folder):
    need(FIREFOX, "Firefox is not on PATH")
    firefox = Firefox(
        port=free_port(),
        app="fxdesktop",
        bin=FIREFOX,
        headless=True,
        startup_timeout=300,
        prefs=_OFFLINE | _THRIFTY,
        workspace=str(folder),
        gecko_log=str(folder / "firefox.log"),
    )
    try:
        firefox.start_session()
        yield firefox
    finally:
        firefox.cleanup()
