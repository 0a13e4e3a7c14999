"""Whole sittings against a provider that bills, refuses and reroutes as the real ones do."""

import asyncio
from decimal import Decimal

import pytest

from benchmarks.faults import inline
from echo_core.errors import InputError
from echo_core.firewall import Found
from echo_core.relay import Model
from echo_orchestrator.exams.qa.plan import Arm
from echo_orchestrator.ledger import pace
from echo_orchestrator.ledger.terms import Limits
from echo_orchestrator.options import Order
from echo_orchestrator.runs.preflight import as_priced, prices_by_spec
from echo_orchestrator.services import in_process
from fakes import refusals
from fakes.provider import KEY, Raw

ALPHA = "openrouter/vendor/alpha"


@pytest.fixture(scope="module")
def base(tmp_path_factory):
    return inline.frozen_run(tmp_path_factory.mktemp("base"), 30)[0]


@pytest.fixture
def sit(base, provider, tmp_path, monkeypatch):
    """One call a question. Each further use is a resume."""
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    provider.spec = f"openai/vendor/alpha@{provider.url}/v1"
    items = [item.model_copy(update={"recorded": Found(extracts=())}) for item in base.read_items()]
    bank = base.exam.plan.banks[0].model_copy(update={"arms": (Arm.M,), "max_tokens": 16})
    runs = []

    async def sitting(spec, flags):
        fields = {"models": (Model(spec=spec),), "banks": (bank,)}
        runs[:] = runs or [inline.variant(base, tmp_path / "run", Limits(backoff_s=0), **fields)]
        async with in_process(*inline.SERVICES) as services:
            summary, records, _ = await inline.sit(
                runs[0], items, services, Order.from_flags(**flags)
            )
        return summary, [record.arms[Arm.M].outcome == "error" for record in records]

    return lambda spec=ALPHA, **flags: asyncio.run(sitting(spec, flags))


@pytest.mark.parametrize("prices", [None, "0"])
def test_a_free_server_that_states_costs_is_counted_and_capped(sit, provider, prices):
    provider.states_costs, provider.delay_s = True, 0.01
    provider.prices["vendor/alpha"] = ("0.00001", "0.0001")
    summary, _ = sit(provider.spec, budget_usd="0.01", concurrency=32, prices=prices)
    assert 1 < len(provider.calls) < 30
    assert summary.cost_usd == provider.billed_usd <= Decimal("0.01")
    assert "--price" in summary.stopped
    summary, _ = sit(budget_usd=1)
    assert (summary.stopped, len(provider.calls), summary.cost_usd) == (
        None,
        30,
        provider.billed_usd,
    )
    assert any("passed as free" in line for line in summary.declarations)


def test_with_no_budget_the_first_stated_cost_stops_the_run(sit, provider):
    provider.states_costs = True
    summary, _ = sit(provider.spec)
    assert (len(provider.calls), summary.cost_usd) == (1, provider.billed_usd)
    assert "passed as free" in summary.stopped


@pytest.mark.parametrize("price", ["1,2", "alpha=1, 2.0", "vendor/alpha=1,2"])
def test_a_price_from_a_flag_needs_a_budget_and_holds_on_resume(sit, provider, price):
    with pytest.raises(InputError, match="--budget-usd"):
        sit(provider.spec, prices=[price])
    summary, _ = sit(prices=[price], budget_usd="0.0006")
    assert 0 < summary.cost_usd == provider.billed_usd <= Decimal("0.0006")
    summary, _ = sit(budget_usd=1)
    assert (len(provider.calls), summary.cost_usd) == (30, provider.billed_usd)


def test_a_resume_changes_only_the_prices_that_it_names():
    models = [Model(spec=f"openai/{name}@http://127.0.0.1:1") for name in "ab"]
    first = Order(prices=["a=1,2", "b=3,4"]).applied_to(Limits())
    stored = Limits(prices=prices_by_spec(models, first))
    priced = as_priced(models, Order(prices=["a=5,6"]).applied_to(stored))
    assert [model.price.output_usd_per_mtok for model in priced] == [6, 4]


def test_slow_first_replies_let_few_calls_out_with_no_budget(sit, provider, monkeypatch):
    monkeypatch.setattr(pace, "TAKEN_AFTER_S", 0.2)
    provider.states_costs, provider.delay_s = True, 0.3
    assert sit(provider.spec, concurrency=30)[0].stopped
    assert len(provider.calls) < 15


@pytest.mark.parametrize("price", ["1", "0,15,0,6", "-1,2", "beta=1,2", "$1,$2"])
def test_a_price_that_is_unclear_is_refused(sit, provider, price):
    with pytest.raises(InputError, match=r"--price.*IN,OUT"):
        sit(provider.spec, prices=[price], budget_usd=1)


@pytest.mark.parametrize("fault", ["billed_in_200", "unrecorded_in_200", 504])
def test_failures_that_are_billed_stay_under_the_cap_and_are_bought_once(sit, provider, fault):
    provider.faults = [fault, None] * 30
    for _ in range(2):
        summary, errors = sit(budget_usd="0.003", concurrency=1)
    assert provider.billed_usd <= summary.cost_usd <= Decimal("0.003")
    assert (summary.cost_usd == provider.billed_usd) == (fault == "billed_in_200")
    assert len(provider.calls) == len(errors) == len({str(body) for body in provider.calls})
    assert summary.unrepeated_calls == sum(errors) > 3


def test_max_calls_binds_a_paid_model_over_all_sittings(sit, provider):
    for flags in ({"max_calls": 3}, {}):
        assert "cap on calls" in sit(budget_usd=1, **flags)[0].stopped
    assert len(provider.calls) == 3


@pytest.mark.parametrize(("given", "binds"), [(None, False), (1000, True)])
def test_the_usual_number_of_calls_binds_all_models_only_if_it_was_given(given, binds):
    stored = Order(max_calls=given).applied_to(Limits()).model_dump_json()
    assert Order().applied_to(Limits.model_validate_json(stored)).caps_all_calls == binds


def test_a_reasoning_model_runs_and_the_report_says_how(sit, provider):
    provider.refuses = refusals.OPENAI
    summary, errors = sit(provider.spec)
    assert (summary.stopped, errors, provider.refused) == (None, [False] * 30, 2)
    assert any("refused the plan's temperature" in line for line in summary.declarations)


def test_a_spending_limit_that_comes_as_a_400_stops_at_once(sit, provider):
    provider.fault = lambda _: refusals.SPENDING_LIMIT
    summary, errors = sit(provider.spec)
    assert (len(provider.calls), errors) == (1, [])
    assert "API usage limits" in summary.stopped


def by(model):
    choice = {"finish_reason": "stop", "message": {"content": "Zebedee"}}
    return Raw({"model": model, "choices": [choice]})


def test_replies_of_a_changed_model_are_errors_and_soon_stop_the_run(sit, provider):
    provider.faults = [by("alpha-1")] * 4
    provider.fault = lambda _: by("alpha-2")
    summary, errors = sit(provider.spec, concurrency=1)
    assert errors == [False] * 4 + [True] * 5
    assert "alpha-2 answered" in summary.stopped
    assert any("alpha-2 answered 5 calls" in line for line in summary.declarations)
