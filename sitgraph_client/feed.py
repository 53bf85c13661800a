"""Reading the predictions that changed."""

from collections.abc import Callable, Iterator
from time import sleep

from sitgraph_client.replies import Feed, FeedItem

_POLL_SECONDS = 1


class FeedReader:
    """Iterate over it now, and again later for what is new. Keep `cursor` to go on elsewhere.

    The cursor passes a page only once all of it has been taken. So a reader that stops in
    mid-page gets those changes again, and misses none.
    """

    def __init__(
        self, read: Callable[[int | None], Feed], cursor: int | None, follow: bool
    ) -> None:
        self.cursor, self._read, self._follow = cursor, read, follow

    def __iter__(self) -> Iterator[FeedItem]:
        for page in self.pages():
            yield from page["items"]

    def pages(self) -> Iterator[Feed]:
        while True:
            page = self._read(self.cursor)
            yield page
            self.cursor = page["next"]
            if not page["more"]:
                if not self._follow:
                    return
                sleep(_POLL_SECONDS)
