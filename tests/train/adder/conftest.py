import pytest


@pytest.fixture
def in_float(monkeypatch):
    """A form runs as it does on a GPU, without rounding its adders."""
    monkeypatch.setattr("picosr.train.adder.blocks.can_fuse", lambda *_: False)
