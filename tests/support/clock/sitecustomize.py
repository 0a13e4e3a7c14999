"""Makes time pass faster in every Python that has this folder in PYTHONPATH.

SCALED_CLOCK is `FACTOR,EPOCH_SECONDS`: how much faster, and the moment at which all clocks agree.
"""

import os
import selectors
import time


def scale(factor, origin_s):
    wall, monotonic, sleep = time.time, time.monotonic, time.sleep
    select = selectors.DefaultSelector.select
    time.time = lambda: origin_s + (wall() - origin_s) * factor
    time.monotonic = lambda: monotonic() * factor
    time.sleep = lambda seconds: sleep(seconds / factor)
    selectors.DefaultSelector.select = lambda self, timeout=None: select(
        self, timeout and timeout / factor
    )


if "SCALED_CLOCK" in os.environ:
    scale(*map(float, os.environ["SCALED_CLOCK"].split(",")))
