"""Fifty clients of one `serve` for a minute: are the answers right, and does its memory stay flat?"""

import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import grpc

from benchmarks.measure import STUDIO
from tests.support import chain, intrinsic, value_message
from tests.test_executor import Client

_CLIENTS, _SECONDS, _SAMPLES = 50, 60, 6
_COMPUTATION = value_message(
    chain(
        intrinsic("prompt_template", "<{x}>"),
        intrinsic("custom_function", "/local_cache/remove"),
        intrinsic("custom_function", "/local_cache/write"),
        intrinsic("custom_function", "/local_cache/read"),
    )
)


def _answers(address: str, name: int, end: float) -> list[bool]:
    """Whether each was right. The cache would show it if connections were mixed up."""
    right: list[bool] = []
    with grpc.insecure_channel(address, [("grpc.use_local_subchannel_pool", 1)]) as channel:
        client = Client(channel)
        while time.monotonic() < end:
            text = f"{name} {len(right)} {'x' * 1000}"
            function, argument = (
                client.CreateValue(value=_COMPUTATION),
                client.CreateValue(value={"str": text}),
            )
            result = client.CreateCall(function_ref=function, argument_ref=argument)
            right.append(client.Materialize(value_ref=result).str == f"<{text}>\n")
            client.Dispose(value_ref=[function, argument, result])
    return right


def main() -> int:
    command = (*STUDIO, "serve", "--listen", "127.0.0.1:0")
    with (
        subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server,
        ThreadPoolExecutor(_CLIENTS) as pool,
    ):
        try:
            address, end = server.stdout.readline().split()[-1], time.monotonic() + _SECONDS
            clients = [pool.submit(_answers, address, name, end) for name in range(_CLIENTS)]
            megabytes = []
            for _ in range(_SAMPLES):
                time.sleep(_SECONDS / _SAMPLES)
                megabytes.append(
                    int(subprocess.check_output(("ps", "-o", "rss=", "-p", str(server.pid)))) // 1000
                )
            right = [each for client in clients for each in client.result()]
        finally:
            server.terminate()
    print(
        f"{_CLIENTS} clients, {_SECONDS} s: {sum(right):,} of {len(right):,} runs right. Server's MB: {megabytes}"
    )
    return not all(right)


if __name__ == "__main__":
    sys.exit(main())
