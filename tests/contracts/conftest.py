import contextlib
from functools import cache

import pytest

from support.exams import sitting


@pytest.fixture(scope="session")
def sit(tmp_path_factory):
    """From an exam's name to its tiny run, which is made once."""
    with contextlib.ExitStack() as stack:
        yield cache(lambda exam: stack.enter_context(sitting(exam, tmp_path_factory.mktemp(exam))))
