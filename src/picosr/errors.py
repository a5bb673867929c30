"""The errors that picosr raises on purpose. Each message is one line: what is wrong, and what to do."""

from importlib.util import find_spec


class PicosrError(ValueError):
    """The base of them all."""


class UsageError(PicosrError):
    """A wrong call, such as an unknown model or scale. The command exits with status 2."""


class InputError(PicosrError):
    """A file or an array that cannot be used. The command exits with status 1."""


def require_extra(extra: str, module: str, job: str) -> None:
    """Stop with the install command unless `module`, which `extra` brings, can be imported."""
    if find_spec(module) is None:
        raise UsageError(
            f"{job} needs {module}, from the '{extra}' extra: "
            f'run pip install ".[{extra}]" in the picosr folder'
        )
