"""A scripted OpenAI-compatible server that speaks real HTTP on loopback.

with ModelServer() as model:
    model.script(fails(503), says("Hello"))
    ...  # point FAMULUS_LLM_BASE_URL at model.url
    assert model.requests[-1]["messages"][-1]["content"] == "Hi"
"""

import itertools
import json
import re
import select
import socket
import sys
import threading
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from email.message import Message
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

DONE = "data: [DONE]\n\n"
NO_FACTS = '{"facts": []}'
_call_numbers = itertools.count(1)


@dataclass(frozen=True)
class Reply:
    send: Callable[["_Handler"], None]


@dataclass(frozen=True)
class Visit:
    method: str
    path: str
    headers: Message


def chunk(finish=None, **delta):
    """One streamed event, for `streams`."""
    choice = {"index": 0, "delta": delta, "finish_reason": finish}
    return {"object": "chat.completion.chunk", "choices": [choice]}


def completion(finish="stop", **message):
    """The body of an answer that is not streamed, for `answers`."""
    choice = {"index": 0, "message": {"role": "assistant", **message}, "finish_reason": finish}
    return {"object": "chat.completion", "choices": [choice]}


def answers(body, *, status=200, headers=None):
    """Exactly this body, whether or not a stream was asked for: text as it is, anything else as JSON."""
    return Reply(lambda out: out.send_whole(status, body, headers))


def fails(status, body=None, headers=None):
    if body is None:
        body = {"error": {"message": HTTPStatus(status).phrase, "type": "scripted_error"}}
    return answers(body, status=status, headers=headers)


def streams(*events, broken=False):
    """Exactly these events: text and bytes as they are, anything else as a `data:` line."""
    return Reply(lambda out: out.send_stream(events, broken=broken))


def hangs_up():
    """Closes the connection without a word."""
    return Reply(lambda out: setattr(out, "close_connection", True))


def says(text, *, hold=None, delay=0.0, finish="stop"):
    """`text`, a word every `delay` seconds. After the first word it waits for the event `hold`, if given."""
    words = re.findall(r"\s*\S+|\s+$", text)

    def events(out):
        yield chunk(role="assistant", content="")
        for position, word in enumerate(words):
            out.pause(delay)
            yield chunk(content=word)
            if position == 0:
                out.wait_for(hold)
        yield chunk(finish)
        if out.body.get("stream_options", {}).get("include_usage"):
            yield {"choices": [], "usage": out.usage(len(words))}
        yield DONE

    def send(out):
        if out.body.get("stream"):
            out.send_stream(events(out))
        else:
            out.pause(delay * len(words))
            out.wait_for(hold)
            out.send_whole(200, completion(finish, content=text) | {"usage": out.usage(len(words))})

    return Reply(send)


def calls(name, /, **arguments):
    """One tool call, its arguments split over two chunks as real servers split them."""
    text = json.dumps(arguments)

    def send(out):
        call = {"id": f"call_{next(_call_numbers)}", "type": "function"}
        if out.body.get("stream"):
            head = call | {"index": 0, "function": {"name": name, "arguments": text[:1]}}
            tail = {"index": 0, "function": {"arguments": text[1:]}}
            out.send_stream([chunk(tool_calls=[head]), chunk(tool_calls=[tail]), chunk("tool_calls"), DONE])
        else:
            call["function"] = {"name": name, "arguments": text}
            out.send_whole(200, completion("tool_calls", content=None, tool_calls=[call]))

    return Reply(send)


class ModelServer:
    def __init__(self):
        self.models = ["test-model"]
        # The reply once the script has run out: a Reply, or a function from the request's body to one.
        self.default = says("OK")
        # When set, a request without this bearer key gets a 401.
        self.key = None
        # When set, /v1/models reports it for each model.
        self.context_length = None
        # When set, the server is an Ollama that has its models loaded with this context.
        self.ollama_context = None
        # Replies to GET requests by path, ahead of the built-in ones.
        self.pages = {}
        # The bodies of chat-completion calls, and every request of any kind.
        self.requests = []
        self.visits = []
        # Memory extracts facts in the background, at moments that no test controls. Those calls are
        # kept out of `requests` and the script, and are answered by `extract`, which is like `default`.
        self.extractions = []
        self.extract = says(NO_FACTS)
        # Set once a client has gone away in the middle of a reply.
        self.abandoned = threading.Event()
        self._script = deque()
        self._arrival = threading.Condition()
        self._server = _Server(self)
        self._thread = threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True)
        self.url = f"http://127.0.0.1:{self._server.server_address[1]}/v1"

    def __enter__(self):
        self._thread.start()
        return self

    def __exit__(self, *_):
        self.stop()

    def stop(self):
        """Refuses new connections and drops open ones, like a provider that has gone down."""
        self._server.stop()
        self._thread.join()

    def script(self, *replies):
        self._script.extend(replies)

    def reset(self):
        """Forgets what one test scripted and sent, for the next that shares the server."""
        self._script.clear()
        self.requests.clear()
        self.extractions.clear()
        self.abandoned.clear()
        self.default, self.extract, self.key = says("OK"), says(NO_FACTS), None

    def wait_for_requests(self, count, timeout=20):
        """Blocks, so an async test calls it through `asyncio.to_thread`."""
        with self._arrival:
            arrived = self._arrival.wait_for(lambda: len(self.requests) >= count, timeout)
        assert arrived, f"the model got {len(self.requests)} requests, not {count}"

    def _reply_to(self, visit, body):
        self.visits.append(visit)
        refused = self.key is not None and visit.headers["Authorization"] != f"Bearer {self.key}"
        refusal = fails(401, {"error": {"message": "Incorrect API key.", "code": "invalid_api_key"}})
        if (visit.method, visit.path) != ("POST", "/v1/chat/completions"):
            return refusal if refused else self._page(visit.path)
        extracting = _asks_for_facts(body)
        with self._arrival:
            (self.extractions if extracting else self.requests).append(body)
            self._arrival.notify_all()
            if refused:
                return refusal
            if objection := _template_objection(body["messages"]):
                return fails(400, {"error": {"message": objection, "type": "invalid_request_error"}})
            reply = self.extract if extracting else self._next_reply()
        return reply if isinstance(reply, Reply) else reply(body)

    def _next_reply(self):
        return self._script.popleft() if self._script else self.default

    def _page(self, path):
        ollama = self.ollama_context is not None
        if path in self.pages:
            return self.pages[path]
        if path == "/v1/models":
            shared = {"object": "model", "owned_by": "library" if ollama else "tests"}
            if self.context_length:
                shared["context_length"] = self.context_length
            return answers({"object": "list", "data": [{"id": name} | shared for name in self.models]})
        if path == "/api/ps" and ollama:
            names = [name if ":" in name else f"{name}:latest" for name in self.models]
            loaded = [{"name": name, "model": name, "context_length": self.ollama_context} for name in names]
            return answers({"models": loaded})
        return fails(404, "404 page not found")


def _asks_for_facts(body):
    schema = (body.get("response_format") or {}).get("json_schema", {}).get("schema", {})
    return "facts" in schema.get("properties", {})


def _template_objection(messages):
    """What a strict chat template would refuse."""
    roles = [message["role"] for message in messages]
    if "system" in roles[1:]:
        return "System message must be at the beginning"
    if any(first == second != "tool" for first, second in itertools.pairwise(roles)):
        return "Conversation roles must alternate user/assistant/user/assistant/..."
    return None


class _Server(ThreadingHTTPServer):
    request_queue_size = 256

    def __init__(self, model):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.model = model
        self.stopping = threading.Event()
        self._connections = set()

    def process_request(self, request, client_address):
        self._connections.add(request)
        super().process_request(request, client_address)

    def shutdown_request(self, request):
        self._connections.discard(request)
        super().shutdown_request(request)

    def handle_error(self, request, client_address):
        if not isinstance(sys.exception(), ConnectionError):
            super().handle_error(request, client_address)

    def stop(self):
        self.stopping.set()
        self.shutdown()
        self.server_close()
        for connection in list(self._connections):
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def do_GET(self):
        model = self.server.model
        length = int(self.headers["Content-Length"] or 0)
        self.raw_body, self.body = self.rfile.read(length), {}
        try:
            if len(self.raw_body) < length:
                raise ConnectionAbortedError
            self.body = json.loads(self.raw_body or b"{}")
            model._reply_to(Visit(self.command, self.path, self.headers), self.body).send(self)
        except ConnectionError:
            self.close_connection = True
            if not _asks_for_facts(self.body):
                model.abandoned.set()

    def do_POST(self):
        self.do_GET()

    def usage(self, words):
        return {"prompt_tokens": len(self.raw_body) // 4, "completion_tokens": words}

    def pause(self, seconds):
        if seconds and self.server.stopping.wait(seconds):
            raise ConnectionAbortedError

    def wait_for(self, hold):
        while hold is not None and not hold.wait(0.01):
            # A client has nothing to send in mid-reply, so a readable socket is a closed one.
            if self.server.stopping.is_set() or select.select([self.connection], [], [], 0)[0]:
                raise ConnectionAbortedError

    def send_whole(self, status, body, headers=None):
        is_text = isinstance(body, str)
        content = (body if is_text else json.dumps(body)).encode()
        kind = "text/html" if is_text else "application/json"
        self._send_head(status, {"Content-Type": kind, "Content-Length": len(content)} | (headers or {}))
        self.wfile.write(content)

    def send_stream(self, events, broken=False):
        self._send_head(200, {"Content-Type": "text/event-stream", "Transfer-Encoding": "chunked"})
        for event in events:
            text = event if isinstance(event, str | bytes) else f"data: {json.dumps(event)}\n\n"
            piece = text if isinstance(text, bytes) else text.encode()
            self.wfile.write(b"%x\r\n%s\r\n" % (len(piece), piece))
        if broken:
            self.close_connection = True
        else:
            self.wfile.write(b"0\r\n\r\n")

    def _send_head(self, status, headers):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, str(value))
        self.end_headers()
