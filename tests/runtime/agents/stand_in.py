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
    def told(body):
        last = body["messages"][-1]["content"][-1]
        if last["type"] == "text":
            return json.loads(last["text"])
        assert last["tool_use_id"] == body["messages"][-2]["content"][-1]["id"]
        return json.loads(last["content"][0]["text"])


class OpenAI:
    name, path, variable = "openai:gpt-4o-mini", "/v1", "OPENAI_API_KEY"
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
    def told(body):
        last = body["messages"][-1]
        if last["role"] == "tool":
            assert last["tool_call_id"] == body["messages"][-2]["tool_calls"][-1]["id"]
        return json.loads(last["content"])


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.headers.append(str(self.headers))
        self.server.bodies.append(json.loads(sent or "null"))
        answer = self.server.answers.pop(0)
        body = json.dumps(answer.body).encode()
        self.send_response(answer.status)
        self.send_header("Content-Type", "application/json")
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
