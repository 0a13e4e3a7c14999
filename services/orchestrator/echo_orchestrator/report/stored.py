"""A report as data: what `report.json` holds."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

from pydantic_core import from_json

from echo_core.messages import Message
from echo_orchestrator.report.finding import Finding
from echo_orchestrator.report.summary import Condition, Summary

FINDING_KEYS = {"effect": "finding", "text": "finding_text", "by_model": "finding_by_model"}


@dataclass(frozen=True)
class Report:
    summary: Summary
    findings: Message
    conditions: Sequence[Condition]
    finding: Finding | None
    """None in the reports of 0.1.0."""

    @classmethod
    def from_json(cls, data: bytes, findings_type: type[Message]) -> "Report":
        fields = from_json(data)
        finding = {name: fields[key] for name, key in FINDING_KEYS.items() if key in fields}
        return cls(
            Summary.model_validate(fields, extra="ignore"),
            findings_type.model_validate(fields, extra="ignore"),
            [Condition.model_validate(condition) for condition in fields["conditions"]],
            Finding.model_validate(finding) if finding else None,
        )

    @property
    def gate_state(self) -> Literal["green", "red", "undecided"]:
        if any(one.decided and not one.holds for one in self.conditions):
            return "red"
        holds = self.conditions and all(one.holds for one in self.conditions)
        return "green" if holds else "undecided"

    @property
    def outcome(self) -> str:
        """Gate and finding in a few words."""
        said = f", finding: {self.finding.effect}" if self.finding else ""
        return f"gate {self.gate_state}{said}"

    @property
    def green(self) -> bool:
        return self.gate_state == "green"

    @property
    def gate(self) -> dict[str, bool]:
        return {one.id: one.holds for one in self.conditions} | {"green": self.green}

    def to_json(self) -> dict[str, Any]:
        finding = self.finding.model_dump(mode="json") if self.finding else {}
        return {
            **{FINDING_KEYS[name]: value for name, value in finding.items()},
            **self.summary.model_dump(mode="json"),
            **self.findings.model_dump(mode="json"),
            "gate": self.gate,
            "conditions": [condition.model_dump(mode="json") for condition in self.conditions],
        }
