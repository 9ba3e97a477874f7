from concurrent.futures import ThreadPoolExecutor
from threading import Event

from hypothesis import given, settings
from hypothesis import strategies as st

from easthaven_evaluation.parallel import Chunks, in_order


class Threads:
    def __init__(self, method):
        self.method, self.thread = method, ThreadPoolExecutor(1)

    def submit(self, _, *arguments):
        return self.thread.submit(self.method, *arguments)


def test_results_come_in_order_though_the_first_call_ends_last():
    others_done = Event()

    def square(number):
        if number == 0:
            assert others_done.wait(20)
        if number == 9:
            others_done.set()
        return number**2

    results = in_order([Threads(square), Threads(square)], "square", zip(range(10)))
    assert [*results] == [number**2 for number in range(10)]


@settings(derandomize=True, deadline=None, database=None, max_examples=50)
@given(st.integers(0, 500), st.integers(1, 8), st.integers(0, 64), st.floats(0, 1))
def test_chunks_hold_each_item_once_and_fit_their_time(items, executors, most, seconds_each):
    chunks, taken = Chunks(range(items), executors, most), []
    while chunks.left:
        taken += (chunk := chunks.take())
        assert len(chunk) == 1 or (len(chunk) <= most and len(chunk) * seconds_each <= 0.251)
        chunks.note_time(len(chunk), len(chunk) * seconds_each)
    assert taken == [*range(items)]
