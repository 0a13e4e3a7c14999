"""MEMORIA-X's speed: against stock MiniGrid observations, and on one core against two.

Run it as `python -m benchmarks.memx`, on an otherwise idle machine.
"""

import asyncio
import os
import time
from statistics import median

import psutil

from echo_core.memx import Arm, MemxClient
from echo_memx.episodes import play
from echo_memx.worlds.boards import board_for
from echo_orchestrator.services import in_process
from support.memories import assignment, dev_plan
from support.stock import stock_board

FAMILIES = [f for f in dev_plan("memx-2").test.worlds.families if f != "Shift"]
ARMS = [arm for arm in dev_plan("memx-2").compared if arm is not Arm.CEILING]
SEEDS = range(800000, 800005)
"""The exam's MiniGrid families, on seeds that no exam uses."""


def timed(order, boards):
    started = time.process_time()
    played = play(order, boards)
    return played, time.process_time() - started


def against_stock(orders):
    print(f"{'Episodes a second':26}{'stock':>8}{'kit':>8}{'ratio':>8}")
    totals = [0, 0, 0]
    for family in FAMILIES:
        own = [order for order in orders if order.batch.family == family]
        board_for(family), stock_board(family)
        stock_s = kit_s = 0
        for order in own:  # in turn, so that a change in the machine's speed meets both
            (slow, slow_s), (fast, fast_s) = timed(order, stock_board), timed(order, board_for)
            if slow != fast:
                raise SystemExit(f"The trajectories differ in {family}.")
            stock_s, kit_s = stock_s + slow_s, kit_s + fast_s
        row = [len(own) * len(SEEDS), stock_s, kit_s]
        totals = [a + b for a, b in zip(totals, row, strict=True)]
        show(family, *row)
    show("all, with equal traces", *totals)


def show(label, episodes, stock_s, kit_s):
    print(f"{label:26}{episodes / stock_s:8.0f}{episodes / kit_s:8.0f}{stock_s / kit_s:8.1f}")


async def through_the_service(orders, workers):
    os.environ["ECHO_MEMX_WORKERS"] = str(workers)
    async with in_process("memx") as services:
        client = services[MemxClient]
        await asyncio.gather(*map(client.play, orders[:4]))  # the workers start, and load MiniGrid
        started = time.perf_counter()
        await asyncio.gather(*map(client.play, orders))
        rate = sum(len(order.batch.seeds) for order in orders) / (time.perf_counter() - started)
        most = max(child.memory_info().rss for child in psutil.Process().children())
    print(f"{workers} workers: {rate:.0f} episodes a second, {most / 2**20:.0f} MiB the largest")
    return rate


def work(seeds):
    return [
        assignment("memx-2", a, f, c, seeds) for a in ARMS for f in FAMILIES for c in ("A1", "A2")
    ]


if __name__ == "__main__":
    against_stock(work(SEEDS))
    larger = work(range(SEEDS.start, SEEDS.start + 25))
    rounds = [[asyncio.run(through_the_service(larger, n)) for n in (1, 2)] for _ in range(3)]
    print(f"Two workers are {median(two / one for one, two in rounds):.2f} times as fast.")
