"""Named tokens. A secret is 256 random bits, so a plain hash of it is as good as a slow one."""

import hashlib
import secrets

from sqlalchemy import bindparam, select
from sqlalchemy.orm import Session

from sitgraph.app.auth.schemas import Caller, TokenCreate, TokenCreated, TokenState
from sitgraph.app.changes.service import SERVICE
from sitgraph.app.errors import Invalid, NotFound, Unauthorized, quoted
from sitgraph.app.pages import Page, PageRequest, page
from sitgraph.app.tables import Graph, Role, Token, now

ADMIN = Caller(id="admin", name="admin", role=Role.ADMIN, graphs=None, expires_at=None)
# So that a scanner for leaked secrets knows one, and other strings cost no look-up.
PREFIX = "sitgraph_"
UNKNOWN = (
    "The token is missing or wrong. Send 'Authorization: Bearer TOKEN', with one from an admin, "
    "SITGRAPH_ADMIN_TOKEN, or the file admin-token in the server's home folder."
)
_BY_HASH = select(Token.__table__).where(Token.secret_hash == bindparam("hash"))


def find(session: Session, secret_hash: bytes) -> Caller:
    token = session.connection().execute(_BY_HASH, {"hash": secret_hash}).first()
    if token is None:
        raise Unauthorized(UNKNOWN)
    if token.revoked_at:
        raise Unauthorized("The token has been revoked. Ask an admin for a new one.")
    return Caller.model_validate(token)


def create(session: Session, body: TokenCreate) -> TokenCreated:
    if body.name.casefold() in (ADMIN.name, SERVICE):
        raise Invalid(f"name: {quoted(body.name)} stands for the server itself. Choose another.")
    if body.expires_at and body.expires_at <= now():
        raise Invalid("expires_at: that is in the past. Give a later time, or leave it out.")
    if body.graphs and body.role == Role.ADMIN:
        raise Invalid(
            "graphs: an admin can make a token for any graph, so cannot be limited to some. "
            "Choose the role `operator`."
        )
    known = set(session.scalars(select(Graph.id).where(Graph.id.in_(body.graphs or []))))
    if unknown := [graph for graph in body.graphs or [] if graph not in known]:
        raise Invalid(f"graphs: there is no graph {quoted(unknown[0])}. GET /graphs lists the ids.")
    return issue(session, Token(**dict(body)))


def issue(session: Session, token: Token) -> TokenCreated:
    secret = PREFIX + secrets.token_urlsafe(32)
    token.secret_hash = hashed(secret)
    session.add(token)
    session.flush()
    return TokenCreated(**dict(TokenState.model_validate(token)), secret=secret)


def list_tokens(session: Session, paging: PageRequest) -> Page[TokenState]:
    return page(
        session, select(Token), Token.key, paging, lambda row: TokenState.model_validate(row.Token)
    )


def revoke(session: Session, token_id: str) -> TokenState:
    if not (token := session.scalar(select(Token).filter_by(id=token_id))):
        raise NotFound("There is no such token. Name it by the `id` that GET /tokens lists.")
    token.revoked_at = token.revoked_at or now()
    return TokenState.model_validate(token)


def hashed(secret: str) -> bytes:
    return hashlib.sha256(secret.encode()).digest()
