import pytest


@pytest.fixture
def in_float(monkeypatch):
    """A form runs as it does on a GPU, without rounding its adders. Nor does a baseline round."""
    monkeypatch.setattr(
        "picosr.train.adder.methods.QuickForm.rounding_steps", lambda form: [0] * len(form.chain)
    )
    monkeypatch.setattr("picosr.train.adder.blocks.can_fuse", lambda *_: False)
