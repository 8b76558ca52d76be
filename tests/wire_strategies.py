"""Valid encodings as no tidy writer makes them: out of order, repeated, padded, packed or not."""

from hypothesis import strategies as st

from genc_studio.document import scalars
from genc_studio.wire.varint import LEN, START_GROUP, VARINT, encode_varint, read_varint


def values(field, *, valid=True):
    if field.enum:
        known = st.sampled_from([value.number for value in field.enum.values])
        return known if valid and field.enum.is_closed else known | st.just(9)
    if field.kind in ("float", "double"):
        return st.floats(width=32 if field.kind == "float" else 64, allow_nan=False)
    simple = {
        "bool": st.booleans(),
        "string": st.sampled_from(["", "a", "b", "x" * 130]) | st.text(max_size=4),
        "bytes": st.binary(max_size=4),
    }
    return (
        simple[field.kind]
        if field.kind in simple
        else st.integers(0, 2) | st.integers(*scalars.integer_range(field.kind))
    )


@st.composite
def _framed(draw, tag, body):
    padding = draw(st.sampled_from([0, 0, 0, 3]))
    head = encode_varint(tag)
    if tag & 7 == LEN:
        return head + encode_varint(len(body), padding) + body
    if tag & 7 == START_GROUP:
        return head + body + encode_varint(tag + 1)
    return head + (encode_varint(read_varint(body)[0], padding) if tag & 7 == VARINT else body)


@st.composite
def encodings(draw, catalog, message_type, depth=2, unknown=True):
    fields = [*message_type.fields, *catalog.extensions(message_type).values()]
    # A few fields, many times each, so that they collide.
    favourites = draw(
        st.lists(st.sampled_from(fields[-9:]) | st.sampled_from(fields), min_size=1, max_size=4)
    )
    data = b""
    for field in draw(st.lists(st.sampled_from(favourites), max_size=3 + 2 * depth)):
        tag = field.tag
        if field.is_message:
            body = (
                draw(encodings(catalog, field.message, depth - 1, unknown and not field.is_map))
                if depth
                else b""
            )
        elif len(field.tags) > 1 and draw(st.booleans()):
            tag = field.packed_tag
            body = b"".join(scalars.encode(field.kind, v) for v in draw(st.lists(values(field), max_size=3)))
        else:
            body = scalars.encode(field.kind, draw(values(field, valid=not unknown)))
        data += draw(_framed(tag, body))
        if unknown:
            data += draw(st.sampled_from([b""] * 8 + [b"\xf8\x07\x05", b"\xfa\x07\x02hi"]))
    return data
