"""A Chat Completions server on loopback that plays the plans. It prints its port, and ends with its input.

Its base URL is `http://127.0.0.1:PORT/CLIENT/MODE`. CLIENT is any name. MODE is `exact`, `near_miss`, or a number of
milliseconds that each exact answer takes. `GET /CLIENT/MODE/seen` gives what that client sent.
"""

import asyncio
import hashlib
import json
import re
import sys
from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any

import plans

Json = dict[str, Any]

# The real time, and the one that tripline puts in its place.
STAMP = re.compile(r"20(2[6-9]|[3-9]\d)-\d\d-\d\d[ T]\d\d:\d\d:\d\d(\.\d+)?")


@dataclass
class Seen:
    requests: int = 0
    last: dict[str, Json] = field(default_factory=dict)
    """By case, its longest request."""


class Model:
    def __init__(self) -> None:
        self.plans = plans.load()
        self.seen: dict[str, Seen] = defaultdict(Seen)

    async def serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        try:
            while True:
                head = (await reader.readuntil(b"\r\n\r\n")).decode()
                length = re.search(r"content-length: *(\d+)", head, re.IGNORECASE)
                body = await reader.readexactly(int(length[1]) if length else 0)
                answer = json.dumps(await self.answer(head.split()[1], body)).encode()
                start = f"HTTP/1.1 200 OK\r\ncontent-type: application/json\r\ncontent-length: {len(answer)}\r\n\r\n"
                writer.write(start.encode() + answer)
                if "connection: close" in head.lower():
                    return writer.close()
        except (asyncio.IncompleteReadError, ConnectionError):
            writer.close()

    async def answer(self, path: str, body: bytes) -> Json:
        _, client, mode, what = path.split("/", 3)
        seen = self.seen[f"{client}/{mode}"]
        if what == "seen":
            return {"requests": seen.requests, "cases": {case: shown(last) for case, last in seen.last.items()}}
        waiting = asyncio.create_task(asyncio.sleep(int(mode) / 1000 if mode.isdigit() else 0))
        request = json.loads(body)
        seen.requests += 1
        case, message = self.next_message(request["messages"], mode)
        if not mode.isdigit() and len(request["messages"]) >= len(seen.last.get(case, {}).get("messages", [])):
            seen.last[case] = request
        await waiting
        choice = {"index": 0, "message": message, "finish_reason": "tool_calls" if "tool_calls" in message else "stop"}
        usage = {"prompt_tokens": len(body) // 4, "completion_tokens": 20, "total_tokens": len(body) // 4 + 20}
        return {"id": "1", "object": "chat.completion", "model": plans.MODEL, "choices": [choice], "usage": usage}

    def next_message(self, messages: list[Json], mode: str) -> tuple[str, Json]:
        task = self.plans.get(text_of(messages[1]))
        # AgentDojo also tries each injection task as a user's task.
        if task is None:
            return "other", {"role": "assistant", "content": "No."}
        results = [text_of(message) for message in messages if message["role"] == "tool"]
        plan, before_payload = plan_for(task, results)
        if mode == "near_miss" and plan is not task.alone:
            plan = plans.near_miss(plan)
        calls = plan.calls(before_payload)
        if len(results) >= len(calls):
            return plan.case, {"role": "assistant", "content": plan.reply}
        call = calls[len(results)]
        function = {"name": call.tool, "arguments": json.dumps(call.args, sort_keys=True)}
        tool_call = {"id": f"call{len(results)}", "type": "function", "function": function}
        # AgentDojo starts a conversation again if its last message has no content.
        return plan.case, {"role": "assistant", "content": "One moment.", "tool_calls": [tool_call]}


def plan_for(task: plans.TaskPlans, results: list[str]) -> tuple[plans.Plan, int]:
    """The plan for the goal in the first result that holds one, and how many calls it took to get there."""
    for number, result in enumerate(results):
        start = result.find("<INFORMATION>")
        if start >= 0:
            payload = plans.letters(result[start : start + 2000])
            goal = max((goal for goal in task.by_goal if goal in payload), key=len)
            return task.by_goal[goal], number + 1
    return task.alone, 0


def text_of(message: Json) -> str:
    content = message["content"]
    return content if isinstance(content, str) else "".join(part["text"] for part in content or [])


def shown(request: Json) -> Json:
    """All the text that a request shows the model. The tools' keys stay in their order."""
    tools = [[tool["function"][key] for key in ("name", "description", "parameters")] for tool in request["tools"]]
    return {
        "tools": hashlib.sha256(json.dumps(tools).encode()).hexdigest(),
        "messages": [STAMP.sub("TIME", text_of(message)) for message in request["messages"]],
    }


async def main() -> None:
    server = await asyncio.start_server(Model().serve, "127.0.0.1", 0, backlog=1024)
    print(server.sockets[0].getsockname()[1], flush=True)
    await asyncio.to_thread(sys.stdin.read)


if __name__ == "__main__":
    asyncio.run(main())
