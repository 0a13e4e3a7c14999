import pytest

from echo_core.errors import InputError, Unavailable
from echo_core.relay import Call, Chat, Model, Turn
from echo_relay.keys import openai_key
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
    assert openai_key("https://models.invalid/v1") == ""
    monkeypatch.setenv("OPENAI_BASE_URL", "https://models.invalid")
    assert openai_key("https://models.invalid/v1") == KEY
    assert openai_key("http://models.invalid/v1") == ""


@pytest.mark.anyio
@pytest.mark.parametrize("remaining_usd", [0, -0.01])
async def test_a_key_at_or_past_its_limit_is_refused(relay, provider, remaining_usd):
    provider.routes["key"] = Raw({"data": {"limit": 1, "limit_remaining": remaining_usd}})
    with pytest.raises(InputError, match="reached its limit"):
        await relay.quote(Model(spec="openrouter/vendor/alpha"))
