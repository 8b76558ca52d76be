"""Bytes, spans and splices. Nothing here knows a schema."""
