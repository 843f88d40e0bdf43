"""A loopback server that answers as a model provider would, from a script."""

import json
import threading
from contextlib import contextmanager
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Answer:
    body: object
    status: int = 200
    headers: dict = field(default_factory=dict)
    events: bool = False
    """Send the body's items as server-sent events."""
    hang_up: bool = False
    """Close the connection halfway through the body."""


class Anthropic:
    name, path, variable = "anthropic:claude-haiku-4-5", "", "ANTHROPIC_API_KEY"
    overloaded = 529, "overloaded_error"

    @staticmethod
    def calls(name, arguments, *, cut_off=False, tokens=(100, 20)):
        return Answer(
            {
                "id": "msg_1",
                "type": "message",
                "role": "assistant",
                "model": "claude-haiku-4-5",
                "content": [{"type": "tool_use", "id": "t", "name": name, "input": arguments}],
                "stop_reason": "max_tokens" if cut_off else "tool_use",
                "usage": {"input_tokens": tokens[0], "output_tokens": tokens[1]},
            }
        )

    @staticmethod
    def error(status, kind, message="No.", **headers):
        body = {"type": "error", "error": {"type": kind, "message": message}}
        return Answer(body, status, headers)

    @staticmethod
    def streams(*pieces):
        message = Anthropic.calls("", {}).body | {"content": [], "stop_reason": None}
        block, end = {"type": "text", "text": ""}, {"stop_reason": "end_turn"}
        events = [
            {"type": "message_start", "message": message},
            {"type": "content_block_start", "index": 0, "content_block": block},
            *(
                {"type": "content_block_delta", "index": 0, "delta": delta}
                for delta in ({"type": "text_delta", "text": piece} for piece in pieces)
            ),
            {"type": "content_block_stop", "index": 0},
            {"type": "message_delta", "delta": end, "usage": {"output_tokens": 20}},
            {"type": "message_stop"},
        ]
        return Answer(events, events=True)

    @staticmethod
    def told(body):
        last = body["messages"][-1]["content"][-1]
        if last["type"] == "text":
            return json.loads(last["text"])
        assert last["tool_use_id"] == body["messages"][-2]["content"][-1]["id"]
        return json.loads(last["content"][0]["text"])


class Local:
    """Chat Completions."""

    name, path = "local:small", "/v1"
    overloaded = 503, "server_error"

    @staticmethod
    def calls(name, arguments, *, cut_off=False, tokens=(100, 20)):
        text = arguments if isinstance(arguments, str) else json.dumps(arguments)
        call = {"id": "t", "type": "function", "function": {"name": name, "arguments": text}}
        choice = {
            "index": 0,
            "message": {"role": "assistant", "content": None, "tool_calls": [call]},
            "finish_reason": "length" if cut_off else "tool_calls",
        }
        names = ("prompt_tokens", "completion_tokens", "total_tokens")
        return Answer(
            {
                "id": "chat_1",
                "object": "chat.completion",
                "created": 1,
                "model": "gpt-4o-mini",
                "choices": [choice],
                "usage": dict(zip(names, (*tokens, sum(tokens)), strict=True)),
            }
        )

    @staticmethod
    def error(status, kind, message="No.", **headers):
        return Answer({"error": {"type": kind, "code": kind, "message": message}}, status, headers)

    @staticmethod
    def streams(*pieces):
        whole = Local.calls("", {}).body | {"object": "chat.completion.chunk"}
        events = [
            whole | {"choices": [{"index": 0, "delta": {"content": piece}}], "usage": None}
            for piece in pieces
        ]
        events.append(whole | {"choices": [{"index": 0, "delta": {}, "finish_reason": "stop"}]})
        return Answer(events, events=True)

    @staticmethod
    def told(body):
        last = body["messages"][-1]
        if last["role"] == "tool":
            assert last["tool_call_id"] == body["messages"][-2]["tool_calls"][-1]["id"]
        return json.loads(last["content"])


class OpenAI:
    """The Responses API."""

    name, path, variable = "openai:gpt-4o-mini", "/v1", "OPENAI_API_KEY"
    overloaded, error = Local.overloaded, Local.error

    @staticmethod
    def calls(name, arguments, *, cut_off=False, tokens=(100, 20)):
        text = arguments if isinstance(arguments, str) else json.dumps(arguments)
        call = {"type": "function_call", "id": "fc_1", "call_id": "t"}
        names = ("input_tokens", "output_tokens", "total_tokens")
        return Answer(
            {
                "id": "resp_1",
                "object": "response",
                "created_at": 1,
                "model": "gpt-4o-mini",
                "status": "incomplete" if cut_off else "completed",
                "incomplete_details": {"reason": "max_output_tokens"} if cut_off else None,
                "output": [call | {"name": name, "arguments": text}],
                "usage": dict(zip(names, (*tokens, sum(tokens)), strict=True)),
            }
        )

    @staticmethod
    def streams(*pieces):
        whole = OpenAI.calls("", {}).body | {"output": []}
        place = {"item_id": "msg_1", "output_index": 0, "content_index": 0}
        events = [
            {
                "type": "response.created",
                "response": whole | {"status": "in_progress", "usage": None},
            },
            *({"type": "response.output_text.delta", "delta": piece, **place} for piece in pieces),
            {"type": "response.completed", "response": whole},
        ]
        return Answer(events, events=True)

    @staticmethod
    def told(body):
        last = body["input"][-1]
        if "output" not in last:
            return json.loads(last["content"])
        assert last["call_id"] == body["input"][-2]["call_id"]
        return json.loads(last["output"])


def as_event(data):
    name = f"event: {data['type']}\n" if "type" in data else ""
    return f"{name}data: {json.dumps(data)}\n\n"


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.headers.append(str(self.headers))
        self.server.bodies.append(json.loads(sent or "null"))
        answer = self.server.answers.pop(0)
        body, kind = json.dumps(answer.body).encode(), "application/json"
        if answer.events:
            body, kind = "".join(map(as_event, answer.body)).encode(), "text/event-stream"
        self.send_response(answer.status)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(body)))
        for name, value in answer.headers.items():
            self.send_header(name.replace("_", "-"), value)
        self.end_headers()
        self.wfile.write(body[: len(body) // 2] if answer.hang_up else body)

    do_GET = do_POST

    def log_message(self, *args):
        pass


@contextmanager
def stand_in(*answers):
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.answers, server.bodies, server.headers = list(answers), [], []
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.005,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
