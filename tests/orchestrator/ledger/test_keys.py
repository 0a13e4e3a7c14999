import json
import zipfile
from urllib.parse import quote

import psutil

from echo_core.folders import cache_dir
from fakes.provider import Raw, error
from support.kit import echo_exam, lighthouses, report, start

PARTS = ("Zq81xWv7", "Lm42pRt9", "Hc65nYb3", "Jd07kFs2")
SECRET = "sk-or-v1-{}/{}+{}/{}==".format(*PARTS)
SPELLINGS = (
    SECRET,
    json.dumps(SECRET).replace("/", "\\/").replace("+", "\\u002b"),
    quote(SECRET, safe=""),
    quote(quote(SECRET, safe="")),
    SECRET[:-5],
    SECRET[11:],
    "x" * 375 + SECRET,
)


def test_a_key_that_the_provider_echoes_appears_nowhere(provider, tmp_path, monkeypatch):
    provider.key = SECRET
    monkeypatch.setenv("OPENROUTER_API_KEY", SECRET)
    for echo in SPELLINGS:
        headers = {"x-generation-id": echo, "retry-after": echo, "location": echo}
        reply = {"model": echo, "provider": echo, "usage": {"cost": 0}}
        for finish in ("stop", "length"):
            choice = {"finish_reason": finish, "message": {"content": f"Answer: {echo}"}}
            provider.faults.append(Raw(reply | {"choices": [choice]}, 200, headers))
        provider.faults += [Raw(error(400, echo), 400, headers), Raw(echo.encode(), 400), None]
    provider.faults.append(Raw(error(401, " ".join(SPELLINGS)), 401))
    seen = {}

    def note_arguments(body):
        seen["arguments"] = str([child.cmdline() for child in psutil.Process().children(True)])

    provider.fault = note_arguments
    out = tmp_path / "runs" / "echoed"
    flags = [*lighthouses(tmp_path, len(provider.faults)), "--arm", "M", "--concurrency", 1]
    flags += ["--model", "openrouter/vendor/alpha", "--budget-usd", 1, "--out", out]
    seen["run"] = echo_exam("run", "exam-a", *flags, code=3).text
    with start("resume", out) as command:  # afresh, so that the services have real arguments
        seen["resume"] = command.communicate()[0]
    assert command.returncode == 0
    seen["publish"] = echo_exam("publish", out, cwd=tmp_path).text
    assert report(out)["status"] == "complete"

    for path in [*out.rglob("*.*"), cache_dir() / "logs" / "echoed.log"]:
        seen[path.name] = path.read_text()
    (published,) = tmp_path.rglob("*.zip")
    with zipfile.ZipFile(published) as opened:
        seen["zip"] = str([opened.read(name) for name in opened.namelist()])
    assert all("[key]" in seen[place] for place in ("run", "receipts.jsonl", "zip"))
    assert "echo_core.launcher" in seen["arguments"]
    assert not [(place, part) for place, text in seen.items() for part in PARTS if part in text]
