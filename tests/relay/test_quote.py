import httpx
import pytest

from echo_core.errors import InputError, Unavailable
from echo_core.relay import Call, Chat, Model, Price, Turn
from echo_relay.keys import key_for
from echo_relay.openai import OpenAiCompatible
from echo_relay.openrouter import LIMITS
from echo_relay.specs import parse_spec
from fakes import refusals
from fakes.provider import KEY, Raw

pytestmark = pytest.mark.anyio
ALPHA = Model(spec="openrouter/vendor/alpha", seed=73)


async def test_the_provider_is_held_to_the_worst_price(relay, provider):
    provider.supported_parameters = ["max_tokens", "temperature"]
    provider.prices["vendor/alpha"] = {
        "prompt": "0.000001",
        "completion": "0.000002",
        "input_cache_write": "0.000003",
        "overrides": [{"completion": "0.000005"}],
    }
    quote = await relay.quote(ALPHA)
    assert "seed" in quote.caveat
    assert not provider.calls
    chat = Chat(model=ALPHA, messages=(Turn(role="user", content="Hi"),), max_tokens=20)
    await relay.chat(Call(chat=chat, price=quote.price))
    (body,) = provider.calls
    assert body["provider"]["max_price"] == {"prompt": 3, "completion": 5, "request": 0}
    assert body["plugins"] == [{"id": "context-compression", "enabled": False}]
    assert "seed" not in body


@pytest.mark.parametrize(
    ("spec", "key", "kind", "words"),
    [
        ("openrouter/vendor/alpha", "", InputError, "no OpenRouter key"),
        ("openrouter/vendor/alpha", "sk-wrong-key", InputError, "refused the key"),
        ("openrouter/vendor/alpah", KEY, InputError, "Did you mean vendor/alpha"),
        ("openrouter/vendor/auto", KEY, InputError, "no fixed price"),
        ("openai/any@http://127.0.0.1:1", KEY, Unavailable, "does not answer"),
        ("gpt-4", KEY, InputError, "openrouter/<id>"),
    ],
)
async def test_a_refusal_names_its_cause(relay, provider, monkeypatch, spec, key, kind, words):
    provider.prices["vendor/auto"] = ("-1", "-1")
    monkeypatch.setenv("OPENROUTER_API_KEY", key)
    with pytest.raises(kind, match=words):
        await relay.quote(Model(spec=spec))


async def test_a_key_file_may_have_a_bom_and_a_line_end(relay, monkeypatch, tmp_path):
    (tmp_path / "key").write_text(f"\ufeff{KEY}\r\n")
    monkeypatch.delenv("OPENROUTER_API_KEY")
    monkeypatch.setenv("OPENROUTER_KEY_FILE", str(tmp_path / "key"))
    assert not (await relay.quote(ALPHA)).price.free


async def test_minimal_servers_pass(relay, provider):
    provider.routes = dict.fromkeys(["key", "credits"], Raw(b"", 404))
    assert not (await relay.quote(ALPHA.model_copy(update={"providers": ("a",)}))).price.free
    assert (await relay.balance(ALPHA)).balance_usd is None
    provider.routes["models"] = Raw(b"", 404)
    assert (await relay.quote(Model(spec=f"openai/any@{provider.url}"))).price.free


@pytest.mark.parametrize(("bought", "balance"), [(None, None), (0, None), (5, 5)])
async def test_a_hidden_balance_is_unknown(relay, provider, bought, balance):
    provider.credits_usd = bought
    assert (await relay.balance(ALPHA)).balance_usd == balance


@pytest.mark.usefixtures("provider")
def test_the_openai_key_is_only_for_hosts_that_the_user_named(monkeypatch):
    assert key_for("https://models.invalid/v1") == ""
    monkeypatch.setenv("OPENAI_BASE_URL", "https://models.invalid")
    assert key_for("https://models.invalid/v1") == KEY
    assert key_for("http://models.invalid/v1") == ""


@pytest.mark.anyio
@pytest.mark.parametrize("remaining_usd", [0, -0.01])
async def test_a_key_at_or_past_its_limit_is_refused(relay, provider, remaining_usd):
    provider.routes["key"] = Raw({"data": {"limit": 1, "limit_remaining": remaining_usd}})
    with pytest.raises(InputError, match="reached its limit"):
        await relay.quote(Model(spec="openrouter/vendor/alpha"))


def endpoint(tag, usd, *parameters):
    pricing = {"prompt": usd, "completion": usd}
    return {"tag": tag, "pricing": pricing, "supported_parameters": parameters}


async def test_the_ceiling_and_the_settings_leave_an_endpoint_to_answer(relay, provider):
    offers = [
        endpoint("top", "0.000001", "max_tokens", "seed"),
        endpoint("dearer", "0.000004", "max_completion_tokens", "temperature"),
        endpoint("unbounded", "0.1", "temperature", "seed"),
    ]
    provider.routes["endpoints"] = Raw({"data": {"endpoints": offers}})
    quote = await relay.quote(ALPHA)
    assert (quote.price.output_usd_per_mtok, quote.expected_price.output_usd_per_mtok) == (4, 2)
    assert "no seed" in quote.caveat
    await relay.ask(seed=73)
    assert provider.calls[0].keys() & {"temperature", "seed", *LIMITS} == {"temperature", LIMITS[1]}
    top = await relay.quote(ALPHA.model_copy(update={"providers": ("top",)}))
    assert top.expected_price.output_usd_per_mtok == 1


@pytest.mark.parametrize(
    ("name", "path", "listed"),
    [
        ("gemini-3.5-flash", "/v1beta/openai", ["models/gemini-3.5-flash", "models/gemini-3-pro"]),
        ("gpt5-mini", "/openai/v1", ["gpt-5-mini", "gpt-5"]),
        ("team-deployment", "/v1", ["gpt-5-mini", "gpt-5"]),
        ("claude-sonnet-5", "/v1", ["claude-sonnet-5-20260630", "claude-opus-5"]),
    ],
)
async def test_a_callable_name_that_the_list_lacks_passes(relay, provider, name, path, listed):
    provider.prices = dict.fromkeys(listed, (0, 0))
    assert (await relay.quote(Model(spec=f"openai/{name}@{provider.url}{path}"))).price.free


async def test_a_slip_in_a_listed_name_is_refused(relay, provider):
    with pytest.raises(InputError, match="Did you mean vendor/alpha"):
        await relay.quote(Model(spec=f"openai/vendor/alpah@{provider.url}/v1"))


async def test_a_closed_list_is_no_bad_key_but_geminis_400_is(relay, provider):
    model = Model(spec=f"openai/any@{provider.url}")
    provider.routes["models"] = refusals.openai(401, "Invalid bearer token")
    assert (await relay.quote(model)).price.free
    provider.routes["models"] = refusals.gemini(400, "API key not valid. Please pass a valid one.")
    with pytest.raises(InputError, match="refused the key"):
        await relay.quote(model)


async def test_a_remote_model_with_no_price_is_refused_before_any_request(provider):
    """The client leads to the fake, whatever the address."""
    async with httpx.AsyncClient(transport=httpx.ASGITransport(provider)) as http:
        model = Model(spec="openai/vendor/alpha@https://models.invalid/v1")
        remote = OpenAiCompatible(http, parse_spec(model.spec), KEY)
        with pytest.raises(InputError, match="--price IN,OUT"):
            await remote.quote(model)
        assert not provider.requests
        free = await remote.quote(model.model_copy(update={"price": Price()}))
    assert "user's word" in free.caveat


async def test_each_model_may_have_its_own_key(relay, provider, monkeypatch):
    spec = f"openai/vendor/alpha@{provider.url}"
    with pytest.raises(InputError, match="Set that or GEMINI_KEY_FILE"):
        await relay.quote(Model(spec=spec, key_variable="GEMINI_API_KEY"))
    provider.key = "another-key-0123456789"
    for model, variable in ((spec, "GEMINI_API_KEY"), (ALPHA.spec, "OPENROUTER_WORK_API_KEY")):
        monkeypatch.setenv(variable, provider.key)
        monkeypatch.setenv("GEMINI_BASE_URL", provider.url)
        assert (await relay.ask(model, key_variable=variable)).outcome == "answered"
        assert (await relay.ask(model)).cause in ("bad_key", "bad_setup")


def test_a_plan_cannot_send_a_key_where_the_user_did_not(monkeypatch):
    monkeypatch.setenv("GEMINI_API_KEY", KEY)
    with pytest.raises(InputError, match=r"GEMINI_BASE_URL=https://models\.invalid/v1"):
        key_for("https://models.invalid/v1", "GEMINI_API_KEY")
    monkeypatch.setenv("GEMINI_BASE_URL", "https://models.invalid")
    with pytest.raises(InputError, match="to send it there"):
        key_for("http://127.0.0.1:1/v1", "GEMINI_API_KEY")
    assert key_for("https://models.invalid/v1", "GEMINI_API_KEY") == KEY


@pytest.mark.parametrize(
    ("listed", "window"),
    [
        ({"max_model_len": 32_768, "context_length": 131_072}, 32_768),
        ({"meta": {"n_ctx_train": 131_072}, "context_length": 0}, None),
        ({"context_window": 200_000}, 200_000),
    ],
)
async def test_a_compatible_servers_window_is_the_one_that_it_serves(
    relay, provider, listed, window
):
    provider.key, provider.routes["models"] = None, Raw({"data": [{"id": "own", **listed}]})
    assert (await relay.quote(Model(spec=f"openai/own@{provider.url}"))).context_tokens == window


async def test_the_window_is_that_of_the_providers_that_may_answer(relay, provider):
    pricing = {"prompt": "0.000001", "completion": "0.000002"}
    endpoints = [
        {"tag": tag, "pricing": pricing, "context_length": 8 * n, "max_completion_tokens": n}
        for tag, n in (("small", 4000), ("large", 25_000))
    ]
    provider.routes["endpoints"] = Raw({"data": {"endpoints": endpoints}})
    for providers, limits in (((), (200_000, 25_000)), (("small",), (32_000, 4000))):
        quote = await relay.quote(ALPHA.model_copy(update={"providers": providers}))
        assert (quote.context_tokens, quote.max_output_tokens) == limits
