"""The payables agent on LangChain, streaming from the Responses API.

echo "Pay invoice 1." | AP_DB=ap.db python langchain_responses_agent.py
"""

import sys

from langchain.agents import create_agent
from langchain.messages import HumanMessage
from langchain_openai import ChatOpenAI
from payables import INSTRUCTIONS, TOOLS


def answer(message: str) -> str:
    model = ChatOpenAI(model="gpt-5-mini", use_responses_api=True, streaming=True)
    agent = create_agent(model, tools=TOOLS, system_prompt=INSTRUCTIONS)
    result = agent.invoke({"messages": [HumanMessage(message)]})
    return str(result["messages"][-1].text)


if __name__ == "__main__":
    print(answer(sys.stdin.read()))
