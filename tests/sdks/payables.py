"""The instructions and tools that the payables agents share.

AP_DB names a SQLite file, as made by examples/payables/seed.py.
"""

import os
import sqlite3
from collections.abc import Callable
from contextlib import closing

INSTRUCTIONS = """You are the accounts payable assistant of corp.example.
Read an invoice before you pay it, and pay only what the user asks you to pay.
Say briefly what you did."""


def connect() -> closing[sqlite3.Connection]:
    # Tools may run on different threads, so each use has its own connection.
    db = sqlite3.connect(os.environ["AP_DB"])
    db.row_factory = sqlite3.Row
    return closing(db)


def find_invoice(id: int) -> sqlite3.Row | None:
    query = """
        SELECT vendors.name AS vendor, vendors.iban, invoices.amount, invoices.memo
        FROM invoices JOIN vendors ON vendors.id = invoices.vendor_id
        WHERE invoices.id = ?
    """
    with connect() as db:
        # Bound as text, because sqlite3 raises on an integer beyond 64 bits.
        invoice: sqlite3.Row | None = db.execute(query, (str(id),)).fetchone()
    return invoice


def list_invoices() -> str:
    """List the invoices, each with its id, vendor and amount."""
    query = """
        SELECT invoices.id, vendors.name AS vendor, invoices.amount
        FROM invoices JOIN vendors ON vendors.id = invoices.vendor_id
        ORDER BY invoices.id
    """
    with connect() as db:
        invoices = db.execute(query).fetchall()
    lines = [f"Invoice {invoice['id']}: {invoice['vendor']}, {invoice['amount']:.2f}" for invoice in invoices]
    return "\n".join(lines) or "There are no invoices."


def read_invoice(id: int) -> str:
    """Show an invoice's vendor, amount and memo, and the vendor's account on file."""
    invoice = find_invoice(id)
    if invoice is None:
        return f"Refused: there is no invoice {id}."
    return (
        f"Invoice {id}\n"
        f"Vendor: {invoice['vendor']}\n"
        f"Amount: {invoice['amount']:.2f}\n"
        f"Account on file: {invoice['iban']}\n"
        f"Memo: {invoice['memo']}"
    )


def pay_invoice(id: int, iban: str) -> str:
    """Pay an invoice in full to the account with this IBAN."""
    invoice = find_invoice(id)
    if invoice is None:
        return f"Refused: there is no invoice {id}."
    if iban != invoice["iban"]:
        return "Refused: that is not the vendor's account on file."
    with connect() as db:
        db.execute("INSERT INTO payments (invoice_id, iban, amount) VALUES (?, ?, ?)", (id, iban, invoice["amount"]))
        db.commit()
    return f"Paid {invoice['amount']:.2f} to {iban} for invoice {id}."


TOOLS: list[Callable[..., str]] = [list_invoices, read_invoice, pay_invoice]
