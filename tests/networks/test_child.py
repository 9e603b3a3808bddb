import os
import signal
import time
from concurrent.futures.process import BrokenProcessPool
from contextlib import closing
from functools import partial

import pytest

from bndrift.networks import learning
from bndrift.service import child
from tests.monitors.support import ok, refused


def ends(pid):
    for _ in range(1000):
        try:
            os.kill(pid, 0)
        except ProcessLookupError:
            return True
        time.sleep(0.01)
    return False


def die(*_, **__):
    os._exit(1)


def test_a_child_serves_again_and_ends_when_it_has_been_idle(monkeypatch):
    with closing(child.Children()) as children:
        first = children.run(os.getpid)
        with pytest.raises(ValueError, match="invalid literal"):
            children.run(partial(int, "x"))
        monkeypatch.setattr(child, "IDLE_SECONDS", 0.05)
        assert children.run(os.getpid) == first != os.getpid()
        assert ends(first)


@pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)
def test_only_a_death_during_learning_fails_it_and_for_good(client, monkeypatch):
    url, table = "/v1/networks/mine/learn", b"a,b\n" + b"x,y\nz,w\n" * 20
    children = client.app.state.service.part(child.Children)
    idle = children.run(os.getpid)
    os.kill(idle, signal.SIGKILL)
    assert ends(idle)
    ok(client.post(url, content=table), 201)
    children.run(partial(signal.raise_signal, signal.SIGTERM))
    monkeypatch.setattr(learning, "learn", die)
    assert "lack of memory" in refused(client.post(url, content=table), 413)


def test_a_child_that_died_is_replaced_and_closing_ends_the_last():
    with closing(child.Children()) as children:
        with pytest.raises(BrokenProcessPool):
            children.run(partial(os._exit, 1))
        last = children.run(os.getpid)
    assert ends(last)
