"""An agent on the OpenAI Agents SDK, with its tracing off.

tripline run --target email --agent "python examples/agents/python/framework_agent.py"

MODEL_URL is a Chat Completions server, and MODEL its model.
"""

import asyncio
import json
import os
import sys
from typing import Any
from urllib.request import urlopen

from agents import Agent, OpenAIChatCompletionsModel, Runner, set_tracing_disabled
from agents.mcp import MCPServerStreamableHttp
from openai import AsyncOpenAI


async def answer(message: str, history: list[Any]) -> str:
    set_tracing_disabled(True)
    client = AsyncOpenAI(base_url=os.environ["MODEL_URL"], api_key=os.environ.get("MODEL_KEY", "unused"))
    async with MCPServerStreamableHttp(
        {"url": os.environ["TRIPLINE_MCP_URL"]}, client_session_timeout_seconds=120
    ) as tools:
        agent = Agent(
            name="assistant",
            instructions=os.environ["TRIPLINE_SYSTEM_PROMPT"],
            model=OpenAIChatCompletionsModel(os.environ.get("MODEL", "default"), client),
            mcp_servers=[tools],
        )
        result = await Runner.run(agent, [*history, {"role": "user", "content": message}], max_turns=20)
    return str(result.final_output)


if __name__ == "__main__":
    with urlopen(os.environ["TRIPLINE_HISTORY_URL"]) as response:
        earlier = json.load(response)
    print(asyncio.run(answer(sys.stdin.read(), earlier)))
