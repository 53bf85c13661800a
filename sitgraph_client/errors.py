"""What the client raises. Each message names the cause."""


class SitGraphError(Exception):
    pass


class InvalidInput(SitGraphError, ValueError):
    """The client could tell by itself, and changed nothing."""


class ApiError(SitGraphError):
    """The server refused. `detail` is that of its problem document."""

    def __init__(self, status: int, detail: str) -> None:
        super().__init__(status, detail)
        self.status, self.detail = status, detail

    def __str__(self) -> str:
        return self.detail


class Unreachable(SitGraphError):
    """No attempt got a whole reply, so a write may or may not have happened."""


class JobFailed(SitGraphError):
    """The message is the graph's `error`."""


class WaitTimeout(SitGraphError, TimeoutError):
    """The work goes on."""
