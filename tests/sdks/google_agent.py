"""The payables agent on google-genai, with automatic function calling.

echo "Pay invoice 1." | AP_DB=ap.db python google_agent.py [--stream]
"""

import argparse
import sys

from google.genai import Client
from google.genai.types import GenerateContentConfig
from payables import INSTRUCTIONS, TOOLS

MODEL = "gemini-2.5-flash"


def answer(message: str, stream: bool) -> str:
    config = GenerateContentConfig(system_instruction=INSTRUCTIONS, tools=[*TOOLS])
    with Client() as client:
        chat = client.chats.create(model=MODEL, config=config)
        if stream:
            return "".join(chunk.text or "" for chunk in chat.send_message_stream(message))
        return chat.send_message(message).text or ""


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Answer the message on standard input.")
    parser.add_argument("--stream", action="store_true", help="stream the model's answers")
    flags = parser.parse_args()
    print(answer(sys.stdin.read(), flags.stream))
