from types import SimpleNamespace

import anyio
import pytest

from panelwise.core.database import recent


@pytest.fixture
def ask(monkeypatch):
    """`ask(moment, load)` gives what 16 requests get that arrive together."""
    clock, memory = SimpleNamespace(), recent.Recent()
    monkeypatch.setattr(recent, "time", clock)

    async def together(moment, load, count=16):
        clock.monotonic, got = lambda: moment, []

        async def one():
            got.append(await memory.get("key", load))

        async with anyio.create_task_group() as group:
            for _ in range(count):
                group.start_soon(one)
        return sorted(got)

    return lambda *arguments: anyio.run(together, *arguments)


def test_one_request_renews_for_all_and_nothing_is_over_a_second_old(ask):
    ask(0.0, lambda: 1)
    assert ask(0.5, lambda: 2) == [1] * 16
    assert ask(0.9, lambda: 2) == [1] * 15 + [2]
    assert ask(1.1, lambda: 3) == [2] * 16
    assert ask(1.9, lambda: 3) == [3] * 16


def test_what_a_renewal_refuses_is_forgotten_at_once(ask):
    ask(0.0, lambda: 1)
    with pytest.raises(ExceptionGroup):
        ask(0.8, lambda: 1 / 0, 1)
    assert ask(0.9, lambda: 2) == [2] * 16
