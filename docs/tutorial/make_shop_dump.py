"""Print a MySQL dump of a made-up web shop, or its slow log. These are the tutorials' sample data.

    python3 docs/tutorial/make_shop_dump.py [--orders N] > shop.sql
    python3 docs/tutorial/make_shop_dump.py --log > slow.log

It needs only Python's standard library, and the same number of orders always gives the same dump.
"""

import argparse
import json
import random
from collections.abc import Iterator
from datetime import datetime, timedelta
from itertools import islice

SCHEMA = """\
CREATE DATABASE shop;
USE shop;

CREATE TABLE customers (
  id int NOT NULL PRIMARY KEY,
  name varchar(80) NOT NULL,
  email varchar(120) NOT NULL,
  city varchar(40) NOT NULL,
  UNIQUE KEY by_email (email)
);

CREATE TABLE products (
  id int NOT NULL PRIMARY KEY,
  title varchar(120) NOT NULL,
  price decimal(8,2) NOT NULL
);

CREATE TABLE orders (
  id int NOT NULL PRIMARY KEY,
  customer_id int NOT NULL,
  placed_at datetime NOT NULL,
  status varchar(16) NOT NULL,
  views int NOT NULL,
  KEY by_customer (customer_id),
  FOREIGN KEY (customer_id) REFERENCES customers (id)
);

CREATE TABLE order_items (
  order_id int NOT NULL,
  line int NOT NULL,
  product_id int NOT NULL,
  quantity int NOT NULL,
  PRIMARY KEY (order_id, line),
  FOREIGN KEY (order_id) REFERENCES orders (id)
);

CREATE TABLE order_events (
  order_id int NOT NULL,
  position int NOT NULL,
  happened_at datetime NOT NULL,
  details text NOT NULL,
  PRIMARY KEY (order_id, position),
  FOREIGN KEY (order_id) REFERENCES orders (id)
);
"""
PRODUCTS = 500
ORDERS_PER_CUSTOMER = 5
ROWS_PER_INSERT = 1000
OPENING_DAY = datetime(2024, 1, 1)
SYLLABLES = ("an", "bel", "cor", "da", "el", "fin", "gar", "ho", "is", "lu", "mar", "no", "ri", "sa", "tor")
MESSAGES = {
    "placed": "The customer placed the order and accepted the terms of sale.",
    "paid": "The payment provider confirmed the payment, and the invoice was sent by email.",
    "packed": "All items were picked from their shelves and packed into one parcel.",
    "shipped": "The parcel was handed to the carrier, and the tracking link was sent by email.",
    "delivered": "The carrier reported that the parcel was delivered to the shipping address.",
}
QUERIES = {
    "SELECT status, placed_at FROM orders WHERE id = {id}": 40,
    "SELECT product_id, quantity FROM order_items WHERE order_id = {id}": 25,
    "UPDATE orders SET views = views + 1 WHERE id = {id}": 20,
    "SELECT name, email FROM customers WHERE id = {id}": 10,
    "SELECT happened_at, details FROM order_events WHERE order_id = {id}": 5,
}
"""The shop's queries, each with its share of the log in percent."""

Row = tuple[int | float | str, ...]
chance = random.Random(1)


def word() -> str:
    return "".join(chance.choices(SYLLABLES, k=chance.randint(2, 4))).title()


def placed_at(order: int) -> datetime:
    return OPENING_DAY + timedelta(minutes=5 * order)


def customers(count: int) -> Iterator[Row]:
    for customer in range(1, count + 1):
        first, last = word(), word()
        yield customer, f"{first} {last}", f"{first}.{last}{customer}@example.com".lower(), word()


def products() -> Iterator[Row]:
    for product in range(1, PRODUCTS + 1):
        yield product, f"{word()} {word()}", chance.randint(199, 19_999) / 100


def orders(count: int, customer_count: int) -> Iterator[Row]:
    for order in range(1, count + 1):
        yield order, chance.randint(1, customer_count), str(placed_at(order)), "delivered", 0


def order_items(order_count: int) -> Iterator[Row]:
    for order in range(1, order_count + 1):
        for line in range(1, chance.randint(1, 4) + 1):
            yield order, line, chance.randint(1, PRODUCTS), chance.randint(1, 3)


def order_events(order_count: int) -> Iterator[Row]:
    for order in range(1, order_count + 1):
        moment, address = placed_at(order), f"{word()} Street {chance.randint(1, 200)}, {word()}"
        for position, (event, message) in enumerate(MESSAGES.items(), 1):
            details = {
                "event": event,
                "message": message,
                "request_id": f"{chance.getrandbits(64):016x}",
                "shipping_address": address,
                "warehouse": chance.choice(("north", "south", "east", "west")),
                "duration_ms": chance.randint(5, 900),
            }
            yield order, position, str(moment), json.dumps(details)
            moment += timedelta(seconds=chance.randint(60, 86_400))


def print_inserts(table: str, rows: Iterator[Row]) -> None:
    # No value holds an apostrophe or a backslash, so Python writes a row exactly as SQL does.
    while batch := list(islice(rows, ROWS_PER_INSERT)):
        print(f"INSERT INTO {table} VALUES {','.join(map(repr, batch))};")


def print_slow_log() -> None:
    for sql in chance.choices(list(QUERIES), list(QUERIES.values()), k=1000):
        print("# User@Host: shop[shop] @ localhost []  Id:     8")
        print("# Query_time: 0.000400  Lock_time: 0.000002 Rows_sent: 1  Rows_examined: 1")
        print(f"SET timestamp=1735689600;\n{sql.format(id=chance.randint(1, 1000))};")


def main() -> None:
    parser = argparse.ArgumentParser(description="Print a MySQL dump of a made-up web shop.")
    parser.add_argument("--orders", type=int, default=40_000, help="the number of orders (default: 40000)")
    parser.add_argument("--log", action="store_true", help="print a slow log of the shop's queries instead")
    if (arguments := parser.parse_args()).log:
        print_slow_log()
        return
    order_count = arguments.orders
    customer_count = max(order_count // ORDERS_PER_CUSTOMER, 1)
    print(SCHEMA)
    print_inserts("customers", customers(customer_count))
    print_inserts("products", products())
    print_inserts("orders", orders(order_count, customer_count))
    print_inserts("order_items", order_items(order_count))
    print_inserts("order_events", order_events(order_count))


if __name__ == "__main__":
    main()
