import pytest


@pytest.mark.parametrize("path", ["/audit-log", "/tokens"])
def test_newest_first_is_the_same_list_backwards_whatever_the_page(service, path):
    for number in range(5):
        service.token("viewer", name=f"shift {number}")
    oldest_first = service.get(path)["items"]
    assert len(oldest_first) == 5
    for limit in 1, 2, 5:
        pages = [service.get(path, order="newest", limit=limit)]
        while (cursor := pages[-1]["next"]) is not None:
            pages.append(service.get(path, order="newest", limit=limit, cursor=cursor))
        assert [item for page in pages for item in page["items"]] == oldest_first[::-1]
