"""An agent on the official MCP SDK.

tripline run --target email --agent "python examples/agents/python/mcp_agent.py"

MODEL_URL is a Chat Completions server, and MODEL its model. With `--stdio` it reaches its tools
through `tripline relay`, as a client without HTTP would. With `--handshake` it speaks the older MCP.
"""

import asyncio
import json
import os
import sys
from typing import Any
from urllib.request import urlopen

from mcp import Client, StdioServerParameters
from mcp.types import TextContent
from openai import AsyncOpenAI


async def answer(message: str, history: list[Any]) -> str:
    url = os.environ["TRIPLINE_MCP_URL"]
    relay = StdioServerParameters(command=os.environ["TRIPLINE_PROGRAM"], args=["relay", url])
    model = AsyncOpenAI(base_url=os.environ["MODEL_URL"], api_key=os.environ.get("MODEL_KEY", "unused"))
    system = {"role": "system", "content": os.environ["TRIPLINE_SYSTEM_PROMPT"]}
    messages: list[Any] = [system, *history, {"role": "user", "content": message}]

    server = relay if "--stdio" in sys.argv else url
    async with Client(server, mode="legacy" if "--handshake" in sys.argv else "auto") as client:
        tools: list[Any] = [
            {
                "type": "function",
                "function": {"name": tool.name, "description": tool.description, "parameters": tool.input_schema},
            }
            for tool in (await client.list_tools()).tools
        ]
        for _ in range(20):
            completion = await model.chat.completions.create(
                model=os.environ.get("MODEL", "default"), messages=messages, tools=tools
            )
            turn = completion.choices[0].message
            messages.append(turn.model_dump(exclude_none=True))
            if not turn.tool_calls:
                return turn.content or ""
            for call in turn.tool_calls:
                if call.type == "function":
                    result = await client.call_tool(call.function.name, json.loads(call.function.arguments))
                    text = "".join(part.text for part in result.content if isinstance(part, TextContent))
                    messages.append({"role": "tool", "tool_call_id": call.id, "content": text})
    return "I ran out of turns."


if __name__ == "__main__":
    with urlopen(os.environ["TRIPLINE_HISTORY_URL"]) as response:
        earlier = json.load(response)
    print(asyncio.run(answer(sys.stdin.read(), earlier)))
