"""A scripted mock of the Messages API on loopback, for `support.claude_code`.

A script is an iterable of responses, one for each request of its conversation. A response is a string, which ends
the turn, a `ToolCall`, or a list of those. A generator receives the next `Request` as the value of each `yield`.
"""

import itertools
import json
import threading
import time
from collections.abc import Generator, Iterable
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

TIMEOUT_SECONDS = 180
COMPACTION_SUMMARY = "<summary>The conversation so far.</summary>"


@dataclass
class ToolCall:
    name: str
    input: dict
    subagent_script: Iterable | None = None  # for the subagent that this call starts
    latency_seconds: float = 0  # before the response that has this call


def call_tool(name, /, **tool_input):
    return ToolCall(name, tool_input)


def call_agent(agent_type, script, *, prompt="Do your task.", background=True):
    """A background agent gets its first response only after its caller has ended the turn."""
    tool_input = {"subagent_type": agent_type, "description": agent_type, "prompt": prompt}
    return ToolCall("Agent", tool_input if background else tool_input | {"run_in_background": False}, script)


def call_skill(name, *, fork_script=None, **tool_input):
    return ToolCall("Skill", {"skill": name, **tool_input}, fork_script)


def ask_question(question, *labels, header="Question"):
    options = [{"label": label, "description": label} for label in labels]
    questions = [{"question": question, "header": header, "options": options, "multiSelect": False}]
    return call_tool("AskUserQuestion", questions=questions)


def join_text(content):
    """Concatenate the text blocks of `content`, which is a string or a list of blocks."""
    return content if isinstance(content, str) else "\n".join(block["text"] for block in content if "text" in block)


@dataclass
class ToolResult:
    text: str
    is_error: bool


@dataclass
class Request:
    body: dict
    agent_id: str | None  # None in the main conversation

    @property
    def tool_names(self):
        return [tool["name"] for tool in self.body.get("tools", [])]

    @property
    def new_messages(self):
        """The messages after the last response."""
        messages = reversed(self.body["messages"])
        return list(itertools.takewhile(lambda message: message["role"] != "assistant", messages))[::-1]

    @property
    def text(self):
        return "\n".join(join_text(message["content"]) for message in self.new_messages)

    @property
    def tool_results(self):
        return [
            ToolResult(join_text(block.get("content", "")), block.get("is_error", False))
            for message in self.new_messages
            if not isinstance(message["content"], str)
            for block in message["content"]
            if block["type"] == "tool_result"
        ]


@dataclass
class Conversation:
    responses: Iterable
    prompt: str = ""  # a substring of the first request, which selects this conversation
    is_started: bool = False
    start_event: threading.Event | None = None
    turn_end_event: threading.Event = field(default_factory=threading.Event)

    def get_response(self, request):
        if not self.is_started:
            self.is_started, self.responses = True, iter(self.responses)
            assert not self.start_event or self.start_event.wait(TIMEOUT_SECONDS), "the caller never ended its turn"
            return next(self.responses)
        return self.responses.send(request) if isinstance(self.responses, Generator) else next(self.responses)


class MockMessagesApi(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _RequestHandler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.requests = []
        self.errors = []  # exceptions that scripts raised
        self._conversations = {}  # by agent id
        self._pending_subagents = []
        self._ids = itertools.count(1)
        self._lock = threading.Lock()

    def set_main_script(self, script):
        self._conversations[None] = Conversation(script)

    def add_subagent_script(self, script, prompt="", start_event=None):
        """Give `script` to the next new subagent whose first request contains `prompt`."""
        self._pending_subagents.append(Conversation(script, prompt, start_event=start_event))

    def build_content(self, request):
        """Return the content blocks of the scripted response to `request`."""
        if not request.tool_names:  # an auxiliary request, such as the session title
            return [{"type": "text", "text": "Untitled"}]
        if "<summary>" in request.text and "<task-notification>" not in request.text:
            return [{"type": "text", "text": COMPACTION_SUMMARY}]
        self.requests.append(request)
        try:
            conversation = self._find_conversation(request)
            response = conversation.get_response(request)
        except Exception as error:
            error.add_note(f"Request of agent {request.agent_id}: {str(request.new_messages)[:2000]}")
            self.errors.append(error)
            return [{"type": "text", "text": "The script failed or has no response left."}]
        items = response if isinstance(response, list) else [response]
        time.sleep(sum(item.latency_seconds for item in items if isinstance(item, ToolCall)))
        return [self._build_block(item, conversation) for item in items]

    def notify_turn_end(self, agent_id=None):
        """Start the background agents of the conversation `agent_id`."""
        if conversation := self._conversations.get(agent_id):
            event, conversation.turn_end_event = conversation.turn_end_event, threading.Event()
            event.set()

    def _find_conversation(self, request):
        with self._lock:
            if request.agent_id not in self._conversations:
                matches = [pending for pending in self._pending_subagents if pending.prompt in request.text]
                assert matches, "no script matches this subagent"
                self._pending_subagents.remove(matches[0])
                self._conversations[request.agent_id] = matches[0]
            return self._conversations[request.agent_id]

    def _build_block(self, item, conversation):
        if isinstance(item, str):
            return {"type": "text", "text": item}
        if item.subagent_script is not None:
            is_background = item.name == "Agent" and item.input.get("run_in_background", True)
            start_event = conversation.turn_end_event if is_background else None
            self.add_subagent_script(item.subagent_script, item.input.get("prompt", ""), start_event)
        return {"type": "tool_use", "id": f"toolu_{next(self._ids):04}", "name": item.name, "input": item.input}

    def iter_events(self, request):
        """Yield the server-sent events that answer `request`. Token counts are a quarter of the JSON's length."""
        blocks = self.build_content(request)
        usage = {"input_tokens": len(json.dumps(request.body, ensure_ascii=False)) // 4, "output_tokens": 1}
        message = {"id": f"msg_{next(self._ids):04}", "type": "message", "role": "assistant", "content": []}
        yield {"type": "message_start", "message": message | {"model": request.body["model"], "usage": usage}}
        for index, block in enumerate(blocks):
            if block["type"] == "text":
                start, delta = block | {"text": ""}, {"type": "text_delta", "text": block["text"]}
            else:
                start = block | {"input": {}}
                delta = {"type": "input_json_delta", "partial_json": json.dumps(block["input"])}
            yield {"type": "content_block_start", "index": index, "content_block": start}
            yield {"type": "content_block_delta", "index": index, "delta": delta}
            yield {"type": "content_block_stop", "index": index}
        stop_reason = "tool_use" if any(block["type"] == "tool_use" for block in blocks) else "end_turn"
        usage = {"output_tokens": len(json.dumps(blocks, ensure_ascii=False)) // 4}
        yield {"type": "message_delta", "delta": {"stop_reason": stop_reason}, "usage": usage}
        yield {"type": "message_stop"}
        if stop_reason == "end_turn" and request.agent_id:  # the host reports only the main conversation's turns
            self.notify_turn_end(request.agent_id)


class _RequestHandler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        if urlsplit(self.path).path != "/v1/messages":
            self.send_error(404)
            return
        request = Request(json.loads(body), self.headers["x-claude-code-agent-id"])
        events = "".join(f"event: {e['type']}\ndata: {json.dumps(e)}\n\n" for e in self.server.iter_events(request))
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.send_header("Content-Length", str(len(events)))
        self.end_headers()
        self.wfile.write(events.encode())

    def log_message(self, *_):
        pass
