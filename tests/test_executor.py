import contextlib
import socket
import subprocess
import sys
import threading

import grpc
import pytest
import trustme

from genc_studio.errors import StudioError
from genc_studio.runtime.decode import decode
from genc_studio.runtime.host import Host, Model
from genc_studio.runtime.pending import Lane
from genc_studio.runtime.remote import RemoteExecutor
from genc_studio.runtime.run import run_remotely
from genc_studio.runtime.server import ServerOptions, start_server
from genc_studio.runtime.setup import HostFactory, Setup
from genc_studio.schema.builtin import builtin_type
from genc_studio.schema.catalog import Catalog
from genc_studio.wire.varint import encode_field
from tests import vector_plugin
from tests.support import (
    chain,
    endless_loop,
    intrinsic,
    rest_call,
    struct,
    value_bytes,
    value_message,
    vectors,
)
from tests.test_genc_vectors import vector_host

TEST_MODEL = intrinsic("model_inference", "test_model")


@contextlib.contextmanager
def executor(models=None, allow=(), **options):
    hosts, known = HostFactory(Setup(allow=allow)), vector_host()
    hosts.models |= known.models | (models or {})
    hosts.functions = {uri: function for uri, function in known.functions.items() if uri.startswith("/test")}
    server, address = start_server(ServerOptions(**options), hosts)
    try:
        yield address
    finally:
        server.stop(None).wait()


@pytest.fixture(scope="module")
def address():
    with executor() as address:
        yield address


class Client:
    """Speaks the protocol as generated stubs do, and gives a failure as its code."""

    def __init__(self, channel):
        self._channel = channel

    def __getattr__(self, method):
        request, response = (
            builtin_type(f"genc.v0.{method}{kind}").message_class for kind in ("Request", "Response")
        )
        stub = self._channel.unary_unary(
            f"/genc.v0.Executor/{method}", request.SerializeToString, response.FromString
        )

        def call(**fields):
            try:
                return next((value for _, value in stub(request(**fields)).ListFields()), "OK")
            except grpc.RpcError as error:
                return error.code().name

        return call


def answer_to(client, case):
    """The value, or the code of the first method that failed."""
    result = client.CreateValue(value=value_message(case["computation"]))
    if case["argument"] is not None and not isinstance(result, str):
        argument = client.CreateValue(value=value_message(case["argument"]))
        result = (
            argument
            if isinstance(argument, str)
            else client.CreateCall(function_ref=result, argument_ref=argument)
        )
    return result if isinstance(result, str) else client.Materialize(value_ref=result)


def test_every_vector_through_the_command_with_a_plugin():
    command = [
        sys.executable,
        "-m",
        "genc_studio",
        "serve",
        "--listen",
        "127.0.0.1:0",
        "--plugin",
        vector_plugin.__file__,
    ]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            address = server.stdout.readline().split()[-1]
            for case in vectors("genc.jsonl"):
                expected = case["expect"].get("error") or value_message(case["expect"]["value"])
                # A connection of its own gives each vector an empty cache.
                with grpc.insecure_channel(address, [("grpc.use_local_subchannel_pool", 1)]) as channel:
                    assert answer_to(Client(channel), case) == expected, case["name"]
        finally:
            server.terminate()


def test_the_six_methods():
    with executor(max_values=6) as address, grpc.insecure_channel(address) as channel:
        client = Client(channel)
        text, gone = (
            client.CreateValue(value=value_message(v))
            for v in ({"str": "a"}, intrinsic("model_inference", "/gone"))
        )
        assert (text.id, gone.id) == ("0", "1")
        failed = client.CreateCall(function_ref=gone, argument_ref=text)
        both = client.CreateStruct(element_ref=[failed, text])
        assert client.Materialize(value_ref=both) == "UNIMPLEMENTED"
        assert client.CreateSelection(source_ref=both, index=2) == "NOT_FOUND"
        second = client.CreateSelection(source_ref=both, index=1)
        assert client.CreateCall(function_ref=gone) == "INVALID_ARGUMENT"
        assert client.CreateStruct().id == "5"
        assert client.CreateStruct() == "RESOURCE_EXHAUSTED"
        assert client.Dispose(value_ref=[text, {"id": "x"}, both]) == "INTERNAL"
        assert [client.Materialize(value_ref={"id": each}) for each in ("0", "", "-1")] == [
            "NOT_FOUND",
            *["INVALID_ARGUMENT"] * 2,
        ]
        assert client.Materialize(value_ref=second).str == "a"
        assert (client.CreateStruct().id, client.Dispose(value_ref=[second])) == ("6", "OK")


def test_sizes_are_bounded():
    with (
        executor(max_message=2000, max_stored_bytes=2500) as address,
        grpc.insecure_channel(address) as channel,
    ):
        client = Client(channel)
        assert client.CreateValue(value={"str": "x" * 3000}) == "RESOURCE_EXHAUSTED"
        first = client.CreateValue(value={"str": "x" * 1500})
        assert client.CreateValue(value={"str": "x" * 1500}) == "RESOURCE_EXHAUSTED"
        assert client.CreateStruct(element_ref=[first, first]) == "RESOURCE_EXHAUSTED"


def test_each_connection_has_its_own_cache(address):
    def use(client, name):
        function = client.CreateValue(
            value=value_message(intrinsic("custom_function", f"/local_cache/{name}"))
        )
        result = client.CreateCall(
            function_ref=function, argument_ref=client.CreateValue(value={"str": "mine"})
        )
        return client.Materialize(value_ref=result).str

    apart = [("grpc.use_local_subchannel_pool", 1)]
    with grpc.insecure_channel(address, apart) as one, grpc.insecure_channel(address, apart) as other:
        use(Client(one), "write")
        assert (use(Client(one), "read"), use(Client(other), "read")) == ("mine\n", "")


def test_work_stops_when_the_client_cancels():
    client, stopped = Host(), threading.Event()

    def answer(request):
        client.stop.set()
        if request.host.stop.wait(20):
            stopped.set()
        return request.prompt

    with executor({"/slow": Model(answer, Lane("slow", 1))}) as address:
        slow, text = (
            decode(value_bytes(each)) for each in (intrinsic("model_inference", "/slow"), {"str": "x"})
        )
        assert run_remotely(RemoteExecutor(address), slow, text, client).error.code == "CANCELLED"
        assert stopped.wait(20)


def test_deep_values_travel(address):
    deep = value_bytes({"str": "x"})
    for _ in range(500):
        deep = encode_field(0x32, encode_field(0x12, deep))
    assert run_remotely(RemoteExecutor(address), decode(deep), None, Host(), call=False).result == deep


def test_reflection(address):
    assert "genc.v0.CreateCallRequest" in [each.name for each in Catalog().add(f"grpc://{address}").types()]


def test_other_addresses_need_a_token():
    with pytest.raises(StudioError, match="a token is needed"):
        start_server(ServerOptions("0.0.0.0:0"), HostFactory(Setup()))


def test_the_command_serves_with_tls_and_a_token(running, tmp_path):
    authority = trustme.CA()
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    issued = authority.issue_cert("127.0.0.1")
    issued.cert_chain_pems[0].write_to_path(tmp_path / "cert.pem")
    issued.private_key_pem.write_to_path(tmp_path / "key.pem")
    options = [
        "--listen",
        "127.0.0.1:0",
        "--token",
        "letmein",
        "--tls-cert",
        "cert.pem",
        "--tls-key",
        "key.pem",
        "--model",
        "/m=canned:served",
    ]
    with subprocess.Popen(
        [sys.executable, "-m", "genc_studio", "serve", *options],
        cwd=tmp_path,
        stdout=subprocess.PIPE,
        text=True,
    ) as server:
        try:
            remote = ("--arg", "x", "--remote", server.stdout.readline().split()[-1])
            model, secure = intrinsic("model_inference", "/m"), (*remote, "--remote-ca", tmp_path / "ca.pem")
            report, printed = running(model, *secure, "--token", "letmein")
            assert (report["result"], "only its result" in printed) == ({"str": "served"}, True)
            assert running(model, *secure, "--token", "wrong")[0]["error"]["code"] == "UNAUTHENTICATED"
            assert running(model, *remote, "--token", "letmein")[0]["error"]["code"] == "UNAVAILABLE"
        finally:
            server.terminate()
    assert server.returncode == 0


def test_clients_reach_nothing_that_the_operator_did_not_allow(address, running, serving):
    web = serving(lambda _: "reached")
    remote = ("--arg", "x", "--remote", address)
    assert running(rest_call(web.url), *remote)[0]["error"]["code"] == "PERMISSION_DENIED"
    assert "cannot take effect" in running(rest_call(web.url), *remote, "--allow", web.address)[1]
    assert "--safety cannot take effect" in running(TEST_MODEL, *remote, "--safety", "default")[1]
    assert web.requests == []


def test_keys_need_consent_to_travel_without_tls(address, running):
    holding = intrinsic("fallback", struct(TEST_MODEL, rest_call("http://127.0.0.1:9", "a-secret-key")))
    assert "without TLS" in running(holding, "--arg", "x", "--remote", address)[0]["error"]["message"]
    assert running(holding, "--arg", "x", "--remote", address, "--allow", address)[0]["error"] is None


def test_delegate(address, running):
    remote = intrinsic("delegate", struct({"str": "far"}, intrinsic("custom_function", "/test/increment")))
    computation = intrinsic("parallel_map", chain(remote, remote))
    report, _ = running(computation, "--arg-json", "[1, 5]", "--executor", f"far={address}")
    assert report["result"] == struct({"int32": 3}, {"int32": 7})
    assert running(computation, "--arg-json", "[1]")[0]["error"]["code"] == "NOT_FOUND"


def test_a_stuck_delegate_times_out(address, running):
    stuck = intrinsic("delegate", struct({"str": "far"}, endless_loop()))
    report, _ = running(stuck, "--arg", "x", "--executor", f"far={address}", "--timeout", "0.2")
    assert report["error"]["code"] == "DEADLINE_EXCEEDED"


def remote_outcome(address, computation, client):
    function, text = (decode(value_bytes(each)) for each in (computation, {"str": "x"}))
    return run_remotely(RemoteExecutor(address), function, text, client)


def test_a_cancelled_call_hangs_up_on_a_silent_server():
    client = Host()
    with socket.create_server(("127.0.0.1", 0)) as silent, executor(allow=["127.0.0.1"]) as address:
        waiting = rest_call(f"http://127.0.0.1:{silent.getsockname()[1]}")
        threading.Thread(target=remote_outcome, args=(address, waiting, client)).start()
        with silent.accept()[0] as connection:
            connection.settimeout(20)
            assert connection.recv(4) == b"POST"
            client.stop.set()
            assert connection.makefile("rb").read().endswith(b"x")


def test_a_kept_failure_holds_no_key(serving):
    web = serving(lambda request: (401, {}, request.headers["Authorization"]))
    with executor(allow=[web.address]) as address, grpc.insecure_channel(address) as channel:
        client = Client(channel)
        function = client.CreateValue(value=value_message(rest_call(web.url, "a-secret-key")))
        failed = client.CreateCall(function_ref=function, argument_ref=client.CreateValue(value={"str": "x"}))
        request = builtin_type("genc.v0.MaterializeRequest").message_class(value_ref=failed)
        with pytest.raises(grpc.RpcError, match=r"401\. Bearer \*{12}"):
            channel.unary_unary("/genc.v0.Executor/Materialize")(request.SerializeToString())
