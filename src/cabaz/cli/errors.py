"""Turns the errors that a person can meet into a sentence and an exit code."""

from cabaz.app.settings import system_language
from cabaz.cli.terminal import BAD_INPUT, FAILED, WAITING, console, print_json, voice
from cabaz.grocery.values import BadInput, Declined
from cabaz.messages import Voice, plain
from cabaz.runtime import Failure, NeedsUser

EXTRAS = {
    "pydantic_ai": "models",
    "anthropic": "models",
    "openai": "models",
    "genai_prices": "models",
    "mcp": "mcp",
    "apprise": "notify",
    "opentelemetry": "otel",
    "psycopg": "cluster",
    "temporalio": "cluster",
}


def explain(error: Exception, *, as_json: bool) -> int:
    """Print a known error and return its exit code. Any other is a bug, and keeps its traceback."""
    try:
        words = voice()
    except BadInput:  # the settings themselves are what is wrong
        words = Voice(system_language())
    match error:
        case BadInput(reason=reason):
            code, message = reason.code, words.say(reason)
            status = FAILED if isinstance(error, Declined) else BAD_INPUT
        case Failure(code=code):
            message = words.failure(code, error.message)
            status = WAITING if isinstance(error, NeedsUser) else FAILED
            if code.startswith(("unknown_", "bad_answer")):
                status = BAD_INPUT
        case ImportError(name=str(name)) if extra := EXTRAS.get(name.partition(".")[0]):
            code, message, status = (
                "missing_extra",
                words("show.missing_extra", extra=extra),
                FAILED,
            )
        case OSError():
            code, message, status = "system_error", words("show.system_error", cause=error), FAILED
        case _:
            raise error
    console(stderr=True).print(plain(message), soft_wrap=True)
    if as_json:
        print_json({"ok": False, "error_code": code, "message": message})
    return status
