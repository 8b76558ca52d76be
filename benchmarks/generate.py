"""Writes a file of records: python -m benchmarks.generate COUNT FILE.

It is its own process, since a child's peak memory starts from its parent's.
"""

import random
import sys
from pathlib import Path

from genc_studio.schema.catalog import Catalog

count, path = int(sys.argv[1]), Path(sys.argv[2])
chance = random.Random(count)
records = Catalog([str(Path(__file__).with_name("records.proto"))]).require("Records").message_class()
for number in range(count):
    records.record.add(
        id=number,
        name=f"user {chance.getrandbits(40):x}",
        email=f"u{number}@example.com",
        score=chance.random(),
        tags=[chance.randrange(1000) for _ in range(chance.randrange(6))],
        active=chance.random() < 0.5,
        note="lorem ipsum " * chance.randrange(7),
    )
path.write_bytes(records.SerializeToString())
