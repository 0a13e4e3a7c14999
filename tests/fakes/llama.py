"""A llama-server whose model is a script, and whose tokens are two bytes each."""

from fastapi import FastAPI


def tokens(text):
    data = text.encode()
    return [int.from_bytes(data[at : at + 2]) for at in range(0, len(data), 2)]


class FakeLlama:
    def __init__(self):
        self.script()
        self.app = FastAPI()
        self.app.get("/props")(self._props)
        self.app.post("/apply-template")(self._template)
        self.app.post("/tokenize")(self._tokenize)
        self.app.post("/v1/completions")(self._complete)

    def script(self, *replies, usage=True, finish="stop"):
        """Gives its replies in turn, and then the last one again."""
        self.replies, self.usage, self.finish = replies, usage, finish
        self.template = "<{role}>{content}"
        self.prompts = []
        """Decoded from the ids that came for inference."""

    async def _props(self):
        return {"default_generation_settings": {"n_ctx": 8192}, "build_info": "b7-abc"}

    async def _template(self, body: dict):
        return {"prompt": "".join(self.template.format(**turn) for turn in body["messages"])}

    async def _tokenize(self, body: dict):
        return {"tokens": [0] * body["add_special"] + tokens(body["content"])}

    async def _complete(self, body: dict):
        opening, *ids = body["prompt"]
        assert opening == 0
        text = self.replies[min(len(self.prompts), len(self.replies) - 1)]
        self.prompts.append(b"".join(id_.to_bytes(2).lstrip(b"\0") for id_ in ids).decode())
        usage = {"prompt_tokens": len(ids) + 1, "completion_tokens": len(tokens(text))}
        choice = {"text": text, "finish_reason": self.finish}
        return {"choices": [choice], "usage": usage if self.usage else None}
