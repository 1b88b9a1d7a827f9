import threading
from concurrent.futures import ThreadPoolExecutor

from attention_core.lazy import cached_property


def test_a_visitor_who_waits_inside_a_property_does_not_block_another():
    both_inside = threading.Barrier(2)

    class Page:
        @cached_property
        def result(self):
            return both_inside.wait(timeout=10)

    pages = [Page(), Page()]
    with ThreadPoolExecutor(2) as room:
        results = list(room.map(lambda page: page.result, pages))
    assert sorted(results) == [0, 1]
    assert [page.result for page in pages] == results
