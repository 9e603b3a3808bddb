import os
import time
from concurrent.futures.process import BrokenProcessPool
from contextlib import closing
from functools import partial

import pytest

from bndrift.service import child


def ends(pid):
    for _ in range(1000):
        try:
            os.kill(pid, 0)
        except ProcessLookupError:
            return True
        time.sleep(0.01)
    return False


def test_a_child_serves_again_and_ends_when_it_has_been_idle(monkeypatch):
    with closing(child.Children()) as children:
        first = children.run(os.getpid)
        with pytest.raises(ValueError, match="invalid literal"):
            children.run(partial(int, "x"))
        monkeypatch.setattr(child, "IDLE_SECONDS", 0.05)
        assert children.run(os.getpid) == first != os.getpid()
        assert ends(first)


def test_a_child_that_died_is_replaced_and_closing_ends_the_last():
    with closing(child.Children()) as children:
        with pytest.raises(BrokenProcessPool):
            children.run(partial(os._exit, 1))
        last = children.run(os.getpid)
    assert ends(last)
