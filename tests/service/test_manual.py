"""What the manual shows is run as it stands."""

import json
import os
import re
import shutil
import ssl
import subprocess
import sys

import httpx2
import pytest

from panelwise.core.settings import Settings
from tests import drills
from tests.installation import PASSWORD, Api, QuickServer, new_key
from tests.postgres import free_port
from tests.support import EXAMPLES, ROOT, need, shown


def test_every_setting_is_documented():
    page = (ROOT / "docs/operate/server.md").read_text(encoding="utf-8")
    documented = re.findall(r"^\| `PANELWISE_(\w+)`", page, re.MULTILINE)
    assert {name.lower() for name in documented} == set(Settings.model_fields)


def anchors(page):
    headings = re.findall(r"^#+ (.+)", page.read_text(encoding="utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def test_every_link_in_the_manual_leads_somewhere():
    pages = [*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")]
    links = [
        (page.parent / target if target else page, anchor)
        for page in pages
        for target, anchor in re.findall(
            r"\]\((?!http)([^)#]*)#?([^)]*)", page.read_text(encoding="utf-8")
        )
    ]
    assert len(links) > 20
    assert [str(target) for target, _ in links if not target.exists()] == []
    assert [f"{page}#{part}" for page, part in links if part and part not in anchors(page)] == []


@pytest.fixture
def proxy(tmp_path):
    """nginx as the operator's guide sets it up. Gives its address, the port behind it, and TLS."""
    nginx = shutil.which("nginx")
    need(nginx and shutil.which("openssl"), "nginx or openssl is not on PATH")
    certificate = (
        "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=localhost "
        "-addext subjectAltName=IP:127.0.0.1 -keyout panelwise.key -out panelwise.crt"
    )
    subprocess.run(certificate.split(), cwd=tmp_path, check=True, capture_output=True)
    front, back = free_port(), free_port()
    site = shown("operate/server.md", "nginx").replace("/etc/ssl", str(tmp_path))
    site = site.replace("listen 443", f"listen 127.0.0.1:{front}").replace(":8000", f":{back}")
    kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    folders = "".join(f"{kind}_temp_path {tmp_path}/{kind};" for kind in kinds)
    (tmp_path / "nginx.conf").write_text(
        f"daemon off; master_process off; pid {tmp_path}/pid; events {{}} "
        f"http {{ access_log {tmp_path}/access.log; {folders} {site} }}"
    )
    command = [nginx, "-c", tmp_path / "nginx.conf", "-e", tmp_path / "error.log"]
    with subprocess.Popen(command) as process:
        drills.until((tmp_path / "pid").exists, seconds=30)
        trusting = ssl.create_default_context(cafile=tmp_path / "panelwise.crt")
        yield f"https://127.0.0.1:{front}/panelwise", back, trusting
        process.terminate()


def test_the_api_guides_examples_run_through_nginx_with_tls_and_a_prefix(
    proxy, database_url, tmp_path
):
    need(shutil.which("curl") and shutil.which("bash"), "curl or bash is not on PATH")
    url, port, trusting = proxy
    settings = {"PANELWISE_PUBLIC_URL": url, "PANELWISE_TRUSTED_PROXIES": "127.0.0.1"}
    key, trusted = new_key(database_url), str(tmp_path / "panelwise.crt")
    given = {"URL": url, "KEY": key, "SSL_CERT_FILE": trusted, "CURL_CA_BUNDLE": trusted}

    def run(*command):
        return subprocess.check_output(
            command, cwd=EXAMPLES, env=os.environ | given, encoding="utf-8"
        )

    with QuickServer(database_url, tmp_path / "server.log", env=settings, port=port):
        assessment = json.loads(
            run("bash", "-euo", "pipefail", "-c", shown("automate/api.md", "sh"))
        )
        assert 0.1 < assessment["probability"] < 0.5
        assert "simulated" in run(sys.executable, "-c", shown("automate/api.md", "python")).lower()

        browser = httpx2.Client(base_url=url, verify=trusting, timeout=120)
        api, user = Api(browser, key), Api(browser, None)
        assert api.invite("trial")["link"].startswith(f"{url}/survey#")
        link = api.post("/users", {"username": "organiser", "role": "admin"})["link"]
        assert browser.get("/studies").headers["location"].startswith("/panelwise/sign-in")
        chosen = {"token": link.partition("#")[2], "password": PASSWORD}
        cookie = user.send("POST", "/tickets/use", chosen).headers["set-cookie"]
        assert {"Secure", "Path=/panelwise"} <= set(cookie.split("; "))
        for origin, status in {
            url.removesuffix("/panelwise"): 200,
            "https://a.example": 403,
        }.items():
            user.post("/studies/trial/close", headers={"Origin": origin}, expect=status)
        for page in ("/studies", "/studies/trial/results", "/studies/nec/assess", "/docs"):
            addresses = re.findall(r'(?:href|src)="(/[^"#]*)', browser.get(page).text)
            assert addresses
            for address in set(addresses):
                assert address.startswith("/panelwise/")
                if "." in address:
                    assert browser.get(address.removeprefix("/panelwise")).is_success

    logs = "".join(log.read_text() for log in tmp_path.glob("*.log"))
    assert "PUT /panelwise/api/v1/survey/answers/" in logs
    assert not re.search(r"pw[a-z]_|yes|prognosis|" + PASSWORD, logs.replace(str(tmp_path), ""))
