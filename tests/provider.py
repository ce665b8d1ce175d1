"""Canaille, a real OpenID Connect provider, on loopback."""

import logging
from contextlib import contextmanager
from threading import Thread

from joserfc import jwk, jwt
from werkzeug.serving import make_server

from tests.postgres import free_port

_KEEP_LOGGERS = {"version": 1, "disable_existing_loggers": False}
CLIENT_ID, CLIENT_SECRET = "panelwise", "the client's secret"
PASSWORD = "a password at the hospital"


class Provider:
    """`forged` changes the claims of each ID token, which is then signed with `key`."""

    def __init__(self, back):
        from canaille import create_app

        port, self.key = free_port(), jwk.RSAKey.generate_key(2048, auto_kid=True)
        # Another site than 127.0.0.1, so that a browser treats cookies as it would in a hospital.
        self.issuer = f"http://localhost:{port}"
        self.forged, self.heard = {}, []
        self._own_key = self.key
        self._app = create_app(
            {
                "SECRET_KEY": "for tests only",
                "SERVER_NAME": f"localhost:{port}",
                "PREFERRED_URL_SCHEME": "http",
                "CANAILLE": {"DATABASE": "memory", "JAVASCRIPT": False, "LOGGING": _KEEP_LOGGERS},
                "CANAILLE_OIDC": {"ACTIVE_JWKS": [self.key.as_dict(private=True)]},
            }
        )
        self._app.before_request(self._forget_unused_codes)
        self._app.after_request(self._overhear)
        logging.getLogger("werkzeug").setLevel(logging.WARNING)
        self._server = make_server("127.0.0.1", port, self._app, threaded=True)
        with self._models() as (models, save):
            client = models.Client(
                client_id=CLIENT_ID,
                client_secret=CLIENT_SECRET,
                client_name="Panelwise",
                client_uri=back,
                redirect_uris=[back],
                response_types=["code"],
                id_token_signed_response_alg="RS256",
                grant_types=["authorization_code"],
                scope=["openid", "email", "profile", "groups"],
                token_endpoint_auth_method="client_secret_basic",
            )
            save(client)
            client.audience = [client]
            save(client)

    def add_person(self, name, *groups):
        with self._models() as (models, save):
            person = models.User(user_name=name, emails=[f"{name}@example.org"], password=PASSWORD)
            save(person)
            for group in groups:
                save(models.Group(display_name=group, members=[person]))

    @contextmanager
    def _models(self):
        from canaille.app import models

        with self._app.app_context():
            yield models, self._app.backend.save

    def _forget_unused_codes(self):
        """In memory, Canaille takes any code of the client for the one that it is asked for."""
        from canaille.app import models
        from flask import request

        if request.path == "/oauth/authorize":
            for code in self._app.backend.query(models.AuthorizationCode):
                self._app.backend.delete(code)

    def _overhear(self, reply):
        from flask import request

        self.heard.append(f"{request.url} {request.headers} {request.form}")
        if request.path == "/oauth/token" and "id_token" in (body := reply.get_json()):
            token = jwt.decode(body["id_token"], self._own_key)
            if self.forged or self.key is not self._own_key:
                body["id_token"] = jwt.encode(token.header, token.claims | self.forged, self.key)
                reply.set_data(self._app.json.dumps(body))
        return reply

    def __enter__(self):
        Thread(target=self._server.serve_forever, daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()
