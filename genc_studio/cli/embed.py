import argparse
import sys
from pathlib import Path

import numpy as np

from genc_studio.atomic import write_atomically
from genc_studio.cli.downloads import fetch_all
from genc_studio.cli.output import meter, tell, write
from genc_studio.cli.reading import read_file
from genc_studio.document.arrays.npy import export_npy
from genc_studio.document.convert import convert, target_for
from genc_studio.document.document import Document
from genc_studio.document.opening import open_bytes
from genc_studio.embedding import LOCAL, MULTIMODAL_REQUEST, TEXT_REQUEST, EmbeddingJob, read_lines
from genc_studio.errors import StudioError
from genc_studio.inference.weights import EMBEDDER
from genc_studio.inference.xllm_json import RESPONSE, new_response
from genc_studio.schema.builtin import builtin_type
from genc_studio.schema.catalog import Catalog
from genc_studio.wire.buffer import Buffer
from genc_studio.wire.containers import TEXT

EXAMPLES = """examples:
  genc-studio embed 'A cat sits on the mat.' 'A kitten is lying on a rug.' -o cats.binpb
  genc-studio embed --lines questions.txt --model https://api.openai.com/v1#text-embedding-3-small -o q.binpb
  genc-studio embed --request picture.txtpb --model http://localhost:8010 -o picture.json"""


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("texts", metavar="TEXT", nargs="*", help="each becomes one vector")
    parser.add_argument("--lines", metavar="FILE", help="more texts, one on each line; - for standard input")
    parser.add_argument("--request", metavar="FILE", help="an EmbeddingRequest or MMEmbeddingRequest to run")
    parser.add_argument(
        "--model",
        default=LOCAL,
        metavar="TARGET",
        help="local (the default), or an xLLM, OpenAI or llama.cpp server as URL or URL#model-name",
    )
    parser.add_argument("--dimensions", type=int, metavar="N", help="the length of vector to ask for")
    parser.add_argument(
        "--encoding-format", choices=("float", "base64", "binary"), help="how the server is to send it"
    )
    parser.add_argument(
        "-o",
        "--output",
        metavar="OUT",
        help="a file, in the form of its ending (.npy too), or - for binary; by default text is printed",
    )


def execute(arguments: argparse.Namespace) -> int:
    job = _job(arguments)
    _, texts = job.checked()
    output = Path(arguments.output or "-")
    as_matrix = output.suffix.lower() == ".npy"
    if as_matrix and not texts:
        raise StudioError("A multimodal reply is not one matrix. Save it, and export its tensors with array.")
    if job.target == LOCAL and not EMBEDDER.installed:
        fetch_all([EMBEDDER])
    with meter("Embedding") as progress:
        answer = job.answer(progress)
    for note in answer.notes:
        tell(note)
    if as_matrix:
        _write_matrix(output, answer.response)
        return 0
    document = Document(Buffer.of(answer.response), Catalog(), builtin_type(RESPONSE))
    chunks = convert(document, target_for(document, output, None if arguments.output else TEXT))
    if not arguments.output:
        write(chunk.decode() for chunk in chunks)
    elif arguments.output == "-":
        sys.stdout.buffer.writelines(chunks)
    else:
        write_atomically(output, chunks)
    return 0


def _write_matrix(path: Path, response: bytes) -> None:
    rows = [np.asarray(item.embedding) for item in new_response().FromString(response).data]
    if len(set(map(len, rows))) > 1:
        raise StudioError("The server's vectors differ in length, and do not make a matrix.")
    export_npy(path, np.array(rows))


def _job(arguments: argparse.Namespace) -> EmbeddingJob:
    texts = list(arguments.texts)
    if arguments.lines:
        texts += read_lines(sys.stdin.buffer.read() if arguments.lines == "-" else Path(arguments.lines))
    if not texts and (arguments.lines or not arguments.request):
        raise StudioError("There is nothing to embed. Give texts, --lines with a file of them, or --request.")
    type_name, request = _request(arguments.request) if arguments.request else (TEXT_REQUEST, b"")
    given = {"dimensions": arguments.dimensions, "encoding_format": arguments.encoding_format}
    try:
        options = builtin_type(type_name).message_class(**given)
    except ValueError:
        raise StudioError(f"--dimensions {arguments.dimensions} is out of range.") from None
    # The later of two fields is the one in force.
    return EmbeddingJob(arguments.model, request + options.SerializeToString(), type_name, texts)


def _request(name: str) -> tuple[str, bytes]:
    """Only the multimodal type has `messages`, so that field decides, and nothing is guessed."""
    catalog = Catalog()
    document = read_file(name, catalog, None).document
    if document.layout is not None:
        raise StudioError(
            f"{name} is a stream, and --request takes one message. Give many texts with --lines."
        )
    multimodal = any(
        child.field.name == "messages" or (not document.text and child.field.number == 3)
        for child in document.root.children
    )
    type_name = MULTIMODAL_REQUEST if multimodal else TEXT_REQUEST
    request = open_bytes(
        document.original, catalog, builtin_type(type_name), document.container.name
    ).document
    if strange := [child.field.name for child in request.root.children if not child.field.declared]:
        raise StudioError(f"{name} is not an {type_name}, which has no field {strange[0]}.")
    return type_name, request.buffer.read()
