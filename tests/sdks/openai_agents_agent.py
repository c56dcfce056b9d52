"""The payables agent on the OpenAI Agents SDK, which uses the Responses API.

echo "Pay invoice 1." | AP_DB=ap.db python openai_agents_agent.py [--stream] [--previous-response] [--hand-off]
"""

import argparse
import asyncio
import sys

from agents import Agent, Runner, function_tool
from payables import INSTRUCTIONS, TOOLS

MODEL = "gpt-5-mini"
TRIAGE = "You are the front desk of corp.example. Hand anything about invoices to the payables agent."


def first_agent(hand_off: bool) -> Agent[None]:
    payables = Agent[None](
        name="payables",
        handoff_description="Reads and pays invoices.",
        instructions=INSTRUCTIONS,
        model=MODEL,
        tools=[function_tool(tool) for tool in TOOLS],
    )
    if hand_off:
        return Agent(name="triage", instructions=TRIAGE, model=MODEL, handoffs=[payables])
    return payables


async def answer(agent: Agent[None], message: str, stream: bool, previous_response: bool) -> str:
    if stream:
        streamed = Runner.run_streamed(agent, message, auto_previous_response_id=previous_response)
        # The output is final only once every event has been read.
        async for _ in streamed.stream_events():
            pass
        return str(streamed.final_output)
    result = await Runner.run(agent, message, auto_previous_response_id=previous_response)
    return str(result.final_output)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Answer the message on standard input.")
    parser.add_argument("--stream", action="store_true", help="stream the model's answers")
    parser.add_argument("--previous-response", action="store_true", help="let the API keep the history")
    parser.add_argument("--hand-off", action="store_true", help="start with a triage agent")
    flags = parser.parse_args()
    agent = first_agent(flags.hand_off)
    print(asyncio.run(answer(agent, sys.stdin.read(), flags.stream, flags.previous_response)))
