"""A record's rows in an export."""

import json
from collections.abc import Iterator

from echo_orchestrator.exam import Row
from echo_orchestrator.exams.qa.records import Marked, Record


def rows(record: Record) -> Iterator[Row]:
    item = record.item
    gold = item.gold[0] if item.gold else None
    for arm, reply in record.arms.items():
        marked = reply if isinstance(reply, Marked) else None
        verdict = marked.verdict if marked else None
        cited = None if not verdict or verdict.extract is None else record.extracts[verdict.extract]
        others = {
            name: one.model_dump(include={"accepted", "score", "outcome"})
            for name, one in reply.other_verdicts.items()
        }
        yield {
            "model": record.model,
            "bank": item.bank,
            "id": item.id,
            "arm": arm.value,
            "question": item.question,
            "options": json.dumps(item.options, ensure_ascii=False) if item.options else None,
            "gold": json.dumps(item.gold, ensure_ascii=False) if item.gold[1:] else gold,
            "reply": marked.reply if marked else None,
            "grade": str(reply.outcome),
            "reason": reply.reason,
            "judge_grade": str(marked.judgement.outcome) if marked and marked.judgement else None,
            "accepted": verdict.accepted if verdict else None,
            "echo_reason": verdict.reason if verdict else None,
            "extract": cited.text if cited else None,
            "title": cited.title if cited else None,
            "url": cited.url if cited else None,
            "cost_usd": float(record.effort[arm].cost_usd) if record.effort else None,
            "score": verdict.score if verdict else None,
            "other_verdicts": json.dumps(others) if others else None,
        }
