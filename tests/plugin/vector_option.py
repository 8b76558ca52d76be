"""Adds --vectors to pytest.

It cannot be in conftest.py: pytest would take DIR for the place of the tests, and never look there.
So the folder beside this file makes it a plugin, which only an editable install puts on the path.
"""


def pytest_addoption(parser):
    parser.addoption("--vectors", metavar="DIR", help="a folder of .jsonl vectors, in place of tests/data")


def pytest_configure(config):
    config.addinivalue_line("markers", "conformance: runs a folder of vector files")
