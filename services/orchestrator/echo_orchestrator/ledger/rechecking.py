"""A ledger for `audit --replay`: it performs the deterministic effects again, and compares."""

from echo_core.errors import AuditError
from echo_core.messages import Failed
from echo_orchestrator.ledger.journal import Journal
from echo_orchestrator.ledger.ledger import Done, Effect, Ledger, T, no_generation


class Rechecking(Ledger):
    def __init__(self, journal: Journal) -> None:
        super().__init__(journal)
        self.rechecked: set[str] = set()

    async def once(self, effect: Effect[T]) -> Done[T]:
        done = await super().once(effect)
        if effect.deterministic and not isinstance(done.outcome, Failed):
            if effect.key in self.rechecked:
                return done
            self.rechecked.add(effect.key)
            fresh, aside = await effect.perform(no_generation), set(effect.incidental)
            if fresh.model_dump(exclude=aside) != done.outcome.model_dump(exclude=aside):
                raise AuditError(
                    f"Performed again, {effect.key} is not what its receipt holds. "
                    "Check that the libraries are the versions in the report."
                )
        return done
