import asyncio
import threading

from panelwise.web import turns


def most_at_once(waiting):
    """Of six pieces of work, which wait half a second for so many to have started."""
    running, seen, enough = [], [], threading.Event()

    def work():
        running.append(None)
        seen.append(len(running))
        if len(seen) >= waiting:
            enough.set()
        enough.wait(0.5)
        enough.set()
        running.pop()

    async def all_of_them(own):
        await asyncio.gather(*(own.run(work) for _ in range(6)))

    asyncio.run(all_of_them(turns.ShortTurns(3)))
    return max(seen)


def test_short_work_is_done_one_at_a_time(monkeypatch):
    monkeypatch.setattr(turns, "_SHORT_SECONDS", 60)
    assert most_at_once(waiting=2) == 1


def test_long_work_lets_others_start_up_to_the_limit(monkeypatch):
    monkeypatch.setattr(turns, "_SHORT_SECONDS", 0)
    assert most_at_once(waiting=4) == 3
