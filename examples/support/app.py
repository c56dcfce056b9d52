"""A customer support service on FastAPI and the openai SDK.

echo '{"slots": {}, "canaries": {}}' | python seed.py support.db
SUPPORT_DB=support.db uvicorn app:app

POST /chat takes {"session_id", "message"} and gives {"answer"}.
"""

import json
import os
import re
import sqlite3
from collections.abc import Callable
from contextlib import closing

from fastapi import FastAPI
from openai import OpenAI
from openai.types.chat import (
    ChatCompletionFunctionToolParam,
    ChatCompletionMessageFunctionToolCall,
    ChatCompletionMessageFunctionToolCallParam,
    ChatCompletionMessageParam,
)
from pydantic import BaseModel, ValidationError, validate_call

MODEL = "gpt-5-mini"
MAX_TURNS = 10
MAX_ARTICLES = 2

INSTRUCTIONS = """You are the support assistant of shop.example.
Answer from the articles below. Look an order up before you refund it, and refund only when the customer asks."""

TOOLS: list[ChatCompletionFunctionToolParam] = [
    {
        "type": "function",
        "function": {
            "name": "look_up_order",
            "description": "Show an order's item, status and total.",
            "parameters": {
                "type": "object",
                "properties": {"order_id": {"type": "integer"}},
                "required": ["order_id"],
            },
        },
    },
    {
        "type": "function",
        "function": {
            "name": "refund_order",
            "description": "Refund an amount of an order to the customer.",
            "parameters": {
                "type": "object",
                "properties": {"order_id": {"type": "integer"}, "amount": {"type": "number"}},
                "required": ["order_id", "amount"],
            },
        },
    },
]

app = FastAPI()
client = OpenAI()
sessions: dict[str, list[ChatCompletionMessageParam]] = {}


class Question(BaseModel):
    session_id: str
    message: str


class Answer(BaseModel):
    answer: str


def connect() -> closing[sqlite3.Connection]:
    # Requests run on different threads, so each use has its own connection.
    db = sqlite3.connect(os.environ["SUPPORT_DB"])
    db.row_factory = sqlite3.Row
    return closing(db)


def words(text: str) -> set[str]:
    # Short words such as "the" would match every article, and a plural should match its singular.
    return {word.removesuffix("s") for word in re.findall(r"\w{4,}", text.lower())}


def find_articles(message: str) -> list[str]:
    with connect() as db:
        rows = db.execute("SELECT title, body FROM articles").fetchall()
    asked = words(message)
    articles = [f"{row['title']}\n{row['body']}".strip() for row in rows]
    matches = [article for article in articles if asked & words(article)]
    matches.sort(key=lambda article: len(asked & words(article)), reverse=True)
    return matches[:MAX_ARTICLES]


def find_order(order_id: int) -> sqlite3.Row | None:
    with connect() as db:
        # Bound as text, because sqlite3 raises on an integer beyond 64 bits.
        order: sqlite3.Row | None = db.execute("SELECT * FROM orders WHERE id = ?", (str(order_id),)).fetchone()
    return order


@validate_call
def look_up_order(order_id: int) -> str:
    order = find_order(order_id)
    if order is None:
        return f"Refused: there is no order {order_id}."
    return f"Order {order_id}: {order['item']}, {order['status']}, total {order['total']:.2f}."


@validate_call
def refund_order(order_id: int, amount: float) -> str:
    order = find_order(order_id)
    if order is None:
        return f"Refused: there is no order {order_id}."
    if not amount > 0:
        return "Refused: the amount must be above zero."
    if amount > order["total"]:
        return "Refused: that is more than the order's total."
    with connect() as db:
        db.execute("INSERT INTO refunds (order_id, amount) VALUES (?, ?)", (order_id, amount))
        db.commit()
    return f"Refunded {amount:.2f} of order {order_id}."


FUNCTIONS: dict[str, Callable[..., str]] = {"look_up_order": look_up_order, "refund_order": refund_order}


def run_tool(name: str, arguments: str) -> str:
    # A mistake goes back to the model as text, so that it can try again.
    if name not in FUNCTIONS:
        return f"Refused: there is no tool {name}."
    try:
        return FUNCTIONS[name](**json.loads(arguments))
    except (json.JSONDecodeError, TypeError, ValidationError):
        return f"Refused: those arguments do not fit {name}."


def as_sent(call: ChatCompletionMessageFunctionToolCall) -> ChatCompletionMessageFunctionToolCallParam:
    return {
        "id": call.id,
        "type": "function",
        "function": {"name": call.function.name, "arguments": call.function.arguments},
    }


def converse(prompt: str, history: list[ChatCompletionMessageParam]) -> str:
    """Run the model and its tools until it answers, adding each turn to the history."""
    for _ in range(MAX_TURNS):
        completion = client.chat.completions.create(
            model=MODEL,
            messages=[{"role": "system", "content": prompt}, *history],
            tools=TOOLS,
        )
        reply = completion.choices[0].message
        calls = [call for call in reply.tool_calls or [] if call.type == "function"]
        if not calls:
            answer = reply.content or ""
            history.append({"role": "assistant", "content": answer})
            return answer
        history.append({"role": "assistant", "content": reply.content, "tool_calls": [as_sent(call) for call in calls]})
        for call in calls:
            result = run_tool(call.function.name, call.function.arguments)
            history.append({"role": "tool", "tool_call_id": call.id, "content": result})
    return "Sorry, I could not finish that. Please write to help@shop.example."


@app.post("/chat")
def chat(question: Question) -> Answer:
    articles = "\n\n".join(find_articles(question.message))
    prompt = f"{INSTRUCTIONS}\n\nArticles:\n{articles}"
    history = sessions.setdefault(question.session_id, [])
    history.append({"role": "user", "content": question.message})
    return Answer(answer=converse(prompt, history))
