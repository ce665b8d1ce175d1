"""The installation's settings, read from `PANELWISE_…` environment variables."""

from pathlib import Path
from typing import Annotated
from urllib.parse import urlsplit

from platformdirs import user_data_path
from pydantic import Field, SecretStr, ValidationError, ValidationInfo, field_validator
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from panelwise.core.errors import ConflictError
from panelwise.core.mail.addresses import read_address
from panelwise.core.mail.smtp import MailServer
from panelwise.core.tables.accounts import Role
from panelwise_design import InputError, Problem
from panelwise_design.shape_errors import in_words


def data_file_url(name: str) -> str:
    """The URL of a SQLite file in the user's data folder."""
    return f"sqlite:///{Path(user_data_path('panelwise', appauthor=False), name)}"


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="PANELWISE_", env_ignore_empty=True, frozen=True)

    database_url: str = Field(default_factory=lambda: data_file_url("panelwise.sqlite3"))
    public_url: str | None = None
    trusted_proxies: str = ""
    session_hours: float = Field(default=12, gt=0, le=24 * 30)
    smtp_url: SecretStr | None = None
    mail_from: str | None = None
    oidc_issuer: str | None = None
    oidc_client_id: str | None = None
    oidc_client_secret: SecretStr | None = None
    oidc_scope: str = "openid email profile"
    oidc_name_claim: str | None = None
    oidc_role_claim: str | None = None
    oidc_roles: Annotated[dict[str, Role], NoDecode] = {}

    @field_validator("public_url")
    @classmethod
    def _a_plain_web_address(cls, url: str | None) -> str | None:
        if url is None:
            return None
        parts = urlsplit(url)
        if parts.scheme not in ("http", "https") or not parts.hostname or parts.query:
            raise ValueError("give an address such as https://example.org/panelwise")
        default_port = {"http": ":80", "https": ":443"}[parts.scheme]
        host = parts.netloc.lower().removesuffix(default_port)
        return f"{parts.scheme}://{host}{parts.path.rstrip('/')}"

    @field_validator("smtp_url")
    @classmethod
    def _a_mail_server(cls, url: SecretStr | None, so_far: ValidationInfo) -> SecretStr | None:
        server = url and MailServer.at(url.get_secret_value())
        if server and not server.on_this_machine and so_far.data.get("public_url", "") is None:
            raise ValueError("set PANELWISE_PUBLIC_URL too: links in mail start with it.")
        return url

    @field_validator("mail_from")
    @classmethod
    def _a_sender(cls, sender: str | None, so_far: ValidationInfo) -> str | None:
        if "smtp_url" in so_far.data and bool(sender) != bool(so_far.data["smtp_url"]):
            raise ValueError("set both this and PANELWISE_SMTP_URL, or neither.")
        if sender:
            read_address(sender)
        return sender

    @field_validator("oidc_issuer")
    @classmethod
    def _a_provider(cls, url: str | None) -> str | None:
        parts = urlsplit(url or "")
        local = parts.scheme == "http" and parts.hostname in ("localhost", "127.0.0.1", "::1")
        plain = parts.hostname and not parts.query and "/.well-known/" not in parts.path
        if url and not (plain and (parts.scheme == "https" or local)):
            raise ValueError("give the issuer, with https, such as https://login.example.org")
        return url

    @field_validator("oidc_client_id", "oidc_client_secret")
    @classmethod
    def _with_a_provider(cls, given: object, so_far: ValidationInfo) -> object:
        if "oidc_issuer" in so_far.data and bool(given) != bool(so_far.data["oidc_issuer"]):
            raise ValueError("set both this and PANELWISE_OIDC_ISSUER, or neither.")
        return given

    @field_validator("oidc_scope")
    @classmethod
    def _with_openid(cls, scope: str) -> str:
        return " ".join(dict.fromkeys(["openid", *scope.split()]))

    @field_validator("oidc_roles", mode="before")
    @classmethod
    def _roles_by_value(cls, given: object, so_far: ValidationInfo) -> object:
        """No value stands for a role by itself: a hospital's own `admin` group is not ours."""
        if bool(given) != bool(so_far.data.get("oidc_role_claim")):
            raise ValueError("set both this and PANELWISE_OIDC_ROLE_CLAIM, or neither.")
        if not isinstance(given, str):
            return given
        pairs = [part.partition("=") for part in given.split(";") if part.strip()]
        if not all(value.strip() for *_, value in pairs):
            raise ValueError("give roles and the claim's values, as in admin=it; clinician=ward")
        return {value.strip(): role.strip() for role, _, value in pairs}

    @property
    def mail_server(self) -> MailServer | None:
        return MailServer.at(self.smtp_url.get_secret_value()) if self.smtp_url else None

    def require_mail(self) -> None:
        if not self.smtp_url:
            raise ConflictError("This installation sends no mail: it has no mail server.")

    @property
    def root(self) -> str:
        """The path under which the service is reached: empty, or such as `/panelwise`."""
        return urlsplit(self.public_url).path if self.public_url else ""


def load_settings() -> Settings:
    try:
        return Settings()
    except ValidationError as error:
        problems = [
            Problem(f"PANELWISE_{str(e['loc'][0]).upper()}", in_words(e)) for e in error.errors()
        ]
        raise InputError(problems=problems) from None
