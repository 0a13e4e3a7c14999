"""Measurements that take too long for the test suite."""

import sys
from pathlib import Path

# They share the tests' fakes and helpers.
sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
