"""Which files each built-in model needs, and whether they are here."""

from pathlib import Path
from typing import NamedTuple

from genc_studio.locations import models_folder


class WeightFile(NamedTuple):
    name: str
    size: int
    sha256: str


class Weights(NamedTuple):
    title: str
    repository: str
    revision: str
    files: tuple[WeightFile, ...]
    # What the files are converted to, if they are not used as they come.
    gguf: str | None = None

    @property
    def folder(self) -> Path:
        return models_folder() / self.repository.replace("/", "--")

    @property
    def size(self) -> int:
        return sum(file.size for file in self.files)

    @property
    def installed(self) -> bool:
        """Files take their final names only after their checksums have passed."""
        names = [self.gguf] if self.gguf else [file.name for file in self.files]
        return all((self.folder / name).is_file() for name in names)


CHAT = Weights(
    "the local chat model",
    "HuggingFaceTB/SmolLM2-135M-Instruct",
    "12fd25f77366fa6b3b4b768ec3050bf629380bac",
    (
        WeightFile("config.json", 861, "8eb740e8bbe4cff95ea7b4588d17a2432deb16e8075bc5828ff7ba9be94d982a"),
        WeightFile(
            "tokenizer_config.json", 3764, "4ec77d44f62efeb38d7e044a1db318f6a939438425312dfa333b8382dbad98df"
        ),
        WeightFile(
            "tokenizer.json", 2104556, "9ca9acddb6525a194ec8ac7a87f24fbba7232a9a15ffa1af0c1224fcd888e47c"
        ),
        WeightFile(
            "model.safetensors", 269060552, "5af571cbf074e6d21a03528d2330792e532ca608f24ac70a143f6b369968ab8c"
        ),
    ),
    gguf="model-q8.gguf",
)
SCORER = Weights(
    "the safety scorer",
    "unitary/toxic-bert",
    "4d6c22e74ba2fdd26bc4f7238f50766b045a0d94",
    (
        WeightFile("vocab.txt", 231508, "07eced375cec144d27c900241f3e339478dec958f92fddbc551f295c992038a3"),
        WeightFile(
            "model.safetensors", 437975136, "2c272885d24138df70bff1b3cd944a999bd6b41dad33209730aa8ba074f6ad09"
        ),
    ),
)
EMBEDDER = Weights(
    "the embedding model",
    "Xenova/all-MiniLM-L6-v2",
    "751bff37182d3f1213fa05d7196b954e230abad9",
    (
        WeightFile(
            "tokenizer.json", 711661, "da0e79933b9ed51798a3ae27893d3c5fa4a201126cef75586296df9b4d2c62a0"
        ),
        WeightFile(
            "onnx/model.onnx", 90387606, "759c3cd2b7fe7e93933ad23c4c9181b7396442a2ed746ec7c1d46192c469c46e"
        ),
    ),
)
