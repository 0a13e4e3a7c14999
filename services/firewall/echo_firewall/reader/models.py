"""The models, each loaded once in a process. A call uses one core."""

import functools
import os
import threading

import numpy as np
import tokenizers
from numpy.typing import NDArray
from py3langid.langid import MODEL_FILE, LanguageIdentifier

from echo_firewall.reader import weights

MAX_TOKENS = 384
MAX_SPAN_TOKENS = 25
ROBERTA_FIRST_POSITION, ROBERTA_SEPARATOR = 2, 2

_loading = threading.Lock()


class _Encoder:
    def __init__(self, pin: weights.Pin) -> None:
        # Else it reports to its maker. It reads this variable as it is imported.
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"
        import onnxruntime

        self._is_roberta = pin is not weights.RERANKER
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        self._session = onnxruntime.InferenceSession(pin.prepared("model.onnx"), options)
        self.tokenizer = _tokenizer(is_roberta=self._is_roberta)

    def encode(self, first: str, second: str) -> tokenizers.Encoding:
        """A "</s>" in either text is only text."""
        return self.tokenizer.encode((first, second), encode_special_tokens=True)

    def logits(self, pair: tokenizers.Encoding) -> NDArray[np.float32]:
        """There are no batches, so nothing is padded, and no text changes another's result."""
        inputs = {
            "word": np.array([pair.ids]),
            "position": np.arange(len(pair))[None] + ROBERTA_FIRST_POSITION * self._is_roberta,
            "token_type": np.array([pair.type_ids]) * (not self._is_roberta),
        }
        found: NDArray[np.float32] = self._session.run(None, inputs)[0][0]
        return found


@functools.cache
def _tokenizer(*, is_roberta: bool) -> tokenizers.CompiledTokenizer:
    """The reader's repository has no `tokenizer.json`. Its vocabulary is the entailment model's."""
    pin = weights.ENTAILMENT if is_roberta else weights.RERANKER
    tokenizer = tokenizers.Tokenizer.from_file(pin.prepared("tokenizer.json"))
    tokenizer.padding, tokenizer.truncation = None, tokenizers.Truncation(MAX_TOKENS)
    return tokenizer.compile()


_loaded = functools.cache(_Encoder)


def _model(pin: weights.Pin) -> _Encoder:
    with _loading:
        return _loaded(pin)


@functools.cache
def _identifier() -> LanguageIdentifier:
    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)


def englishness(text: str) -> float:
    with _loading:
        identifier = _identifier()
    return float(dict(identifier.rank(text))["en"])


def relevance(question: str, passage: str) -> float:
    reranker = _model(weights.RERANKER)
    return float(reranker.logits(reranker.encode(question, passage))[0])


def tokens(question: str, passage: str) -> int:
    return len(_model(weights.READER).encode(question, passage))


def spans(question: str, passage: str, count: int) -> list[tuple[str, float]]:
    """The likeliest answers, each with its margin over "no answer", which the first token holds."""
    reader = _model(weights.READER)
    pair = reader.encode(question, passage)
    first, logits = pair.ids.index(ROBERTA_SEPARATOR) + 2, reader.logits(pair)
    ids, inside = pair.ids[first:-1], logits[first:-1]
    starts, ends = np.triu_indices(len(ids))
    starts, ends = (at[ends - starts < MAX_SPAN_TOKENS] for at in (starts, ends))
    margins = inside[starts, 0] + inside[ends, 1] - logits[0].sum()
    return [
        (reader.tokenizer.decode(ids[starts[at] : ends[at] + 1]).strip(), float(margins[at]))
        for at in np.argsort(-margins, kind="stable")[:count]
    ]


def stance(passage: str, statement: str) -> tuple[float, float]:
    """How far the passage entails the statement, and how far it contradicts it."""
    judge = _model(weights.ENTAILMENT)
    odds = np.exp(judge.logits(judge.encode(passage, statement)))
    contradicts, entails, _ = odds / odds.sum()
    return float(entails), float(contradicts)
