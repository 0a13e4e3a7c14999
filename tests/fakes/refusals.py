"""Refusals in the shapes that the services' documents give them."""

from fakes.provider import Raw, error


def openai(status, message, code=None, param=None, **headers):
    fields = {"message": message, "type": "invalid_request_error", "param": param, "code": code}
    return Raw({"error": fields}, status, {k.replace("_", "-"): v for k, v in headers.items()})


def gemini(status, message, **more):
    return Raw([error(status, message, **more)], status)


def upstream(status, raw, **metadata):
    """A provider's error, as OpenRouter passes it on."""
    metadata |= {"raw": raw, "provider_name": "Fake"}
    return Raw(error(status, "Provider returned error", metadata=metadata), status)


OPENAI = {
    "max_tokens": openai(
        400,
        "Unsupported parameter: 'max_tokens' is not supported with this model. "
        "Use 'max_completion_tokens' instead.",
        "unsupported_parameter",
        "max_tokens",
    ),
    "temperature": openai(
        400,
        "Unsupported value: 'temperature' does not support 0.0 with this model. "
        "Only the default (1) value is supported.",
        "unsupported_value",
        "temperature",
    ),
}
"""By the field that a reasoning model refuses, there and at Azure."""
ANTHROPIC = {"temperature": openai(400, "`temperature` is deprecated for this model.")}
GEMINI = {
    "seed": gemini(400, 'Invalid JSON payload received. Unknown name "seed": Cannot find field.')
}
SPENDING_LIMIT = openai(400, "You have reached your specified API usage limits.")
