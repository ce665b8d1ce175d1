"""API keys."""

from sqlalchemy import select
from sqlalchemy.orm import Session

from panelwise.core.access.audit import audit
from panelwise.core.access.tokens import digest, new_token
from panelwise.core.database.paging import EVERYTHING, Page, Window, page
from panelwise.core.database.types import now
from panelwise.core.errors import NotFoundError
from panelwise.core.tables.accounts import Key
from panelwise.features.accounts.schemas import CreatedKey, KeyView, NewKey
from panelwise.features.studies.service import get_study


def create_key(session: Session, new: NewKey) -> CreatedKey:
    if new.study is not None:
        get_study(session, new.study)
    token = new_token("pwk")
    key = Key(
        digest=digest(token), name=new.name, scope=new.scope, study_id=new.study, group=new.group
    )
    session.add(key)
    session.flush()
    audit(session, f"created {new.scope} key {key.name or key.id}", new.study)
    return CreatedKey(id=key.id, key=token)


def list_keys(session: Session, window: Window = EVERYTHING) -> Page[KeyView]:
    query = select(Key).order_by(Key.created_at, Key.id)
    return page(session, query, window, KeyView.model_validate)


def revoke_key(session: Session, key_id: str) -> None:
    key = session.get(Key, key_id)
    if key is None:
        raise NotFoundError(f"There is no key '{key_id}'.", "key")
    key.revoked_at = key.revoked_at or now()
    audit(session, f"revoked key {key.name or key.id}", key.study_id)
