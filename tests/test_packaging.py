import os
import subprocess
import sys
import zipfile

from tests.support import DATA, ROOT


def test_the_wheel_works_outside_the_checkout(tmp_path):
    subprocess.run(
        [sys.executable, "-m", "build", "--wheel", "--no-isolation", "-o", tmp_path, ROOT], check=True
    )
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(tmp_path / "site")
    package = tmp_path / "site" / "genc_studio"
    assert (package / "proto/genc/proto/v0/computation.proto").exists()

    def python(*arguments):
        environment = {**os.environ, "PYTHONPATH": str(package.parent)}
        return subprocess.check_output([sys.executable, *arguments], cwd=tmp_path, env=environment, text=True)

    assert str(package) in python("-c", "from genc_studio.locations import RESOURCES; print(RESOURCES)")
    example = package / "resources/examples/prompt_chain.binpb"
    assert (
        python("-m", "genc_studio", "get", example, "intrinsic.uri", "--schema", DATA / "m.proto")
        == "serial_chain\n"
    )
