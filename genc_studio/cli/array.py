import argparse
from pathlib import Path

from genc_studio.cli.output import tell, write
from genc_studio.cli.reading import add_file, add_output, open_document, save
from genc_studio.document.arrays.array import DTYPES, Array, array_of, describe_array, parse_shape
from genc_studio.document.arrays.contents import read
from genc_studio.document.arrays.finding import array_near, arrays_in, as_tensor, is_bytes, is_numbers
from genc_studio.document.arrays.formats import shape_text
from genc_studio.document.arrays.npy import export_npy, import_numbers, load_npy
from genc_studio.document.arrays.slicing import parse_slice
from genc_studio.document.arrays.steps import finish
from genc_studio.document.arrays.summaries import statistics
from genc_studio.document.document import Document
from genc_studio.document.node import lineage
from genc_studio.document.paths import parse_path, walk
from genc_studio.errors import StudioError

EXAMPLES = """examples:
  genc-studio array model.onnx --schema onnx.proto
  genc-studio array model.onnx 'graph.initializer[0]' --schema onnx.proto --export weights.npy
  genc-studio array model.onnx 'graph.initializer[0]' --schema onnx.proto --import pruned.npy -o pruned.onnx
  genc-studio array blob.bin 4 --no-schema --dtype bfloat16 --shape=-1,768 --slice 0:10"""


def configure(parser: argparse.ArgumentParser) -> None:
    add_file(parser)
    parser.add_argument(
        "path",
        metavar="PATH",
        nargs="?",
        help="a tensor, a list of numbers or a bytes field; without it, the file's arrays are listed",
    )
    parser.add_argument("--dtype", choices=DTYPES, metavar="TYPE", help=f"for bytes: {', '.join(DTYPES)}")
    parser.add_argument("--shape", metavar="SIZES", help="for bytes or a list, such as 3,224,224 or 10,-1")
    parser.add_argument("--slice", default="", help="only this part, as in numpy: 0,:,2:10")
    transfer = parser.add_mutually_exclusive_group()
    transfer.add_argument("--export", type=Path, metavar="NPY", help="write the numbers to a .npy file")
    transfer.add_argument("--import", type=Path, dest="source", metavar="NPY", help="replace them from one")
    add_output(parser)


def execute(arguments: argparse.Namespace) -> int:
    if arguments.output and not arguments.source:
        raise StudioError("-o names the file that --import writes. For a .npy file, use --export.")
    document = open_document(arguments, writing=bool(arguments.source))
    asked = (arguments.export, arguments.source, arguments.slice, arguments.dtype, arguments.shape)
    if arguments.path is None and not any(asked) and not as_tensor(document.root):
        lines = [f"{describe_array(node)}\n" for node in arrays_in(document.root) if node]
        write(lines)
        return 0 if lines else 1
    array = _chosen(document, arguments)
    if (fault := array.layout.contradiction) and not arguments.source:
        raise StudioError(fault)
    part = parse_slice(arguments.slice, array.shape)
    if arguments.source:
        document.edit(import_numbers(array, load_npy(arguments.source), part))
        save(document, arguments)
        return 0
    if damage := document.container.damage or next(
        filter(None, (n.problem for n in lineage(array.data or array.node))), None
    ):
        tell(f"Warning: {damage}")
    numbers = part.of(read(array))
    if arguments.export:
        export_npy(arguments.export, numbers)
    else:
        figures = finish(statistics(numbers.reshape(-1))).figures
        about = {"dtype": array.layout.dtype, "shape": shape_text(part.shape), **figures}
        write(f"{name + ':':<10}{figure}\n" for name, figure in about.items())
    return 0


def _chosen(document: Document, arguments: argparse.Namespace) -> Array:
    found = [node for node, rest in walk(document.root, parse_path(arguments.path or "")) if not rest]
    node = found[0] if len(found) == 1 else None
    if node is not None and not (is_numbers(node) or is_bytes(node)):
        near = array_near(node)
        node = near if near is not None and node in lineage(near) else None
    if node is None:
        raise StudioError(
            f"{arguments.path or 'The file'} is not one tensor, list of numbers or bytes field."
        )
    array = array_of(node, arguments.dtype or "uint8", parse_shape(arguments.shape or ""))
    if arguments.dtype not in (None, array.layout.dtype) or (arguments.shape and array.format):
        raise StudioError(
            f"This array is {array.summary}. --dtype is for bytes, and --shape for bytes and lists."
        )
    if arguments.source and array.layout.in_bytes and not (array.format or arguments.dtype):
        raise StudioError("Say with --dtype how the numbers are to be written into these bytes.")
    return array
