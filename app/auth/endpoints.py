import time

from fastapi import APIRouter, Request

from sitgraph.app.auth import service, sign_in
from sitgraph.app.auth.access import Admin, Viewer
from sitgraph.app.auth.callers import REMEMBERED_SECONDS
from sitgraph.app.auth.schemas import Caller, TokenCreate, TokenCreated, TokenState
from sitgraph.app.pages import Page
from sitgraph.app.web.paging import OrderedPaging

router = APIRouter(tags=["tokens"])
_LOOPBACK = ("127.0.0.1", "::1", "localhost")


@router.get("/me")
def get_caller(access: Viewer) -> Caller:
    """Whose token this is, and what it may do."""
    return access.caller


@router.post("/sign-in", status_code=201)
def trade_link(request: Request) -> TokenCreated:
    """Send the printed link's code as the bearer token, to get an admin's token for a day."""
    code = request.headers.get("authorization", "").removeprefix("Bearer ")
    # A proxy on this machine connects from loopback too, but says for whom or to which host.
    is_local = (
        request.client is not None
        and request.client.host in _LOOPBACK
        and request.url.hostname in _LOOPBACK
        and not {"forwarded", "x-forwarded-for", "x-real-ip"} & set(request.headers)
    )
    state = request.app.state
    with state.sign_in_link.spending(code, is_local=is_local), state.database.write() as session:
        return sign_in.admit(session)


@router.post("/tokens", status_code=201)
def create_token(access: Admin, body: TokenCreate) -> TokenCreated:
    """Only a hash of the `secret` is stored."""
    return access.write(lambda session: service.create(session, body), body)


@router.get("/tokens")
def list_tokens(access: Admin, paging: OrderedPaging) -> Page[TokenState]:
    """The expired and revoked ones too."""
    with access.read() as session:
        return service.list_tokens(session, paging)


@router.delete("/tokens/{token}")
def revoke_token(access: Admin, token: str) -> TokenState:
    """`token` is its id. By the time of the reply, no API process accepts it."""
    revoked = access.write(lambda session: service.revoke(session, token))
    time.sleep(REMEMBERED_SECONDS)
    return revoked
