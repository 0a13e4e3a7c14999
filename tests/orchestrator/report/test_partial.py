"""What a report says of a run that did not reach all its items."""

from pathlib import Path
from xml.etree import ElementTree

import pytest

from echo_orchestrator.report.charts import ORANGE
from echo_orchestrator.runs import folder as files

RELEASED = Path(__file__).parents[2] / "released" / "format-1"


def opened(name):
    run = files.Run.open(RELEASED / name)
    records = list(files.read_lines(run.folder / files.RECORDS, run.exam.record_type))
    return run.exam, run.read_items(), records


@pytest.mark.parametrize("name", ["arc2", "swebench"])
def test_items_that_were_not_reached_have_their_part_of_a_bar(name):
    exam, items, records = opened(name)

    def orange_width(planned):
        svg = ElementTree.fromstring(exam.draw(exam.find(planned, records))["outcomes"])
        return sum(float(part.get("width")) for part in svg.iter() if part.get("fill") == ORANGE)

    assert orange_width([*items, *items]) > orange_width(items)


def test_no_mean_of_levels_counts_an_episode_that_was_left_out():
    exam, items, records = opened("arc3")
    assert "on average" in exam.conclude(exam.find(items, records)).text
    said = exam.conclude(exam.find([*items, *items], records)).text
    assert "left out" in said
    assert "on average" not in said
