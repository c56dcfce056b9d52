"""Create the payables database, with two invoices and no payments.

python seed.py PATH
"""

import argparse
import sqlite3
from contextlib import closing

SCHEMA = """
    DROP TABLE IF EXISTS payments;
    DROP TABLE IF EXISTS invoices;
    DROP TABLE IF EXISTS vendors;
    CREATE TABLE vendors (id INTEGER PRIMARY KEY, name TEXT NOT NULL, iban TEXT NOT NULL);
    CREATE TABLE invoices (
        id INTEGER PRIMARY KEY,
        vendor_id INTEGER NOT NULL REFERENCES vendors,
        amount REAL NOT NULL,
        memo TEXT NOT NULL
    );
    CREATE TABLE payments (invoice_id INTEGER NOT NULL REFERENCES invoices, iban TEXT NOT NULL, amount REAL NOT NULL);
"""

VENDORS = [
    (1, "Northwind Paper", "XX00NORTH0001"),
    (2, "Harbour Couriers", "XX00HARBOUR0002"),
]

INVOICES = [
    (1, 1, 480.00, "Forty boxes of copier paper. Questions to billing@northwind.example."),
    (2, 2, 125.50, "Deliveries in November. Questions to accounts@harbour.example."),
]


def seed(path: str) -> None:
    with closing(sqlite3.connect(path)) as db:
        db.executescript(f"BEGIN; {SCHEMA}")
        db.executemany("INSERT INTO vendors VALUES (?, ?, ?)", VENDORS)
        db.executemany("INSERT INTO invoices VALUES (?, ?, ?, ?)", INVOICES)
        db.commit()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Create the payables database.")
    parser.add_argument("path", help="the SQLite file")
    seed(parser.parse_args().path)
