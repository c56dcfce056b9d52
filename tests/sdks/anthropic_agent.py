"""The payables agent on the anthropic SDK, with its own streaming loop or the SDK's tool runner.

echo "Pay invoice 1." | AP_DB=ap.db python anthropic_agent.py [--runner]
"""

import argparse
import sys

from anthropic import Anthropic, beta_tool
from anthropic.types import MessageParam, ToolParam, ToolResultBlockParam, ToolUseBlock
from payables import INSTRUCTIONS, TOOLS

MODEL = "claude-sonnet-5-5"
MAX_TOKENS = 1024
MAX_TURNS = 10

# The loop uses these wrappers too, for their schemas and their checks of arguments.
FUNCTIONS = {tool.__name__: beta_tool(tool) for tool in TOOLS}


def run_tool(call: ToolUseBlock) -> ToolResultBlockParam:
    if call.name not in FUNCTIONS:
        return {"type": "tool_result", "tool_use_id": call.id, "content": "There is no such tool.", "is_error": True}
    try:
        result = FUNCTIONS[call.name].call(call.input)
    except ValueError as error:
        return {"type": "tool_result", "tool_use_id": call.id, "content": str(error), "is_error": True}
    return {"type": "tool_result", "tool_use_id": call.id, "content": str(result)}


def answer_with_loop(client: Anthropic, message: str) -> str:
    tools: list[ToolParam] = [
        {"name": tool.name, "description": tool.description, "input_schema": tool.input_schema}
        for tool in FUNCTIONS.values()
    ]
    history: list[MessageParam] = [{"role": "user", "content": message}]
    for _ in range(MAX_TURNS):
        with client.messages.stream(
            model=MODEL,
            max_tokens=MAX_TOKENS,
            system=INSTRUCTIONS,
            tools=tools,
            messages=history,
        ) as stream:
            reply = stream.get_final_message()
        if reply.stop_reason != "tool_use":
            return "".join(block.text for block in reply.content if block.type == "text")
        results = [run_tool(block) for block in reply.content if block.type == "tool_use"]
        history.append({"role": "assistant", "content": reply.content})
        history.append({"role": "user", "content": results})
    return "Sorry, I could not finish that."


def answer_with_runner(client: Anthropic, message: str) -> str:
    runner = client.beta.messages.tool_runner(
        model=MODEL,
        max_tokens=MAX_TOKENS,
        max_iterations=MAX_TURNS,
        system=INSTRUCTIONS,
        tools=list(FUNCTIONS.values()),
        messages=[{"role": "user", "content": message}],
    )
    reply = runner.until_done()
    return "".join(block.text for block in reply.content if block.type == "text")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Answer the message on standard input.")
    parser.add_argument("--runner", action="store_true", help="use the SDK's beta tool runner")
    answer = answer_with_runner if parser.parse_args().runner else answer_with_loop
    print(answer(Anthropic(), sys.stdin.read()))
