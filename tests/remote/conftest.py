"""Every client gets a loopback endpoint and dummy keys, and so looks for nothing elsewhere."""

import logging
import os
import uuid

import pytest
from remote_servers import proxy, web_server

SECRET = "dummy-secret-key"


@pytest.fixture(autouse=True)
def no_real_settings(monkeypatch):
    for name in list(os.environ):
        if name.upper().startswith(("AWS_", "AZURE_", "GOOGLE_", "HF_")):
            monkeypatch.delenv(name)
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", "dummy-key-id")
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", SECRET)
    monkeypatch.setenv("AWS_REGION", "us-east-1")
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")


@pytest.fixture(scope="session")
def moto():
    """A client of a real S3 server, and its port."""
    server = pytest.importorskip("moto.server").ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    server.start()
    port = server.get_host_and_port()[1]
    client = pytest.importorskip("boto3").client(
        "s3",
        endpoint_url=f"http://127.0.0.1:{port}",
        aws_access_key_id="dummy",
        aws_secret_access_key="dummy",
        region_name="us-east-1",
    )
    yield client, port
    server.stop()


class Bucket:
    def __init__(self, client, server):
        self.client, self.server, self.name = client, server, f"b{uuid.uuid4().hex}"
        self.url = f"s3://{self.name}"
        client.create_bucket(Bucket=self.name)

    def put(self, files):
        for key, content in files.items():
            self.client.put_object(Bucket=self.name, Key=key, Body=content)

    def upload(self, folder):
        files = (path for path in folder.rglob("*") if path.is_file())
        self.put({path.relative_to(folder.parent).as_posix(): path.read_bytes() for path in files})


@pytest.fixture
def bucket(moto, monkeypatch):
    """An empty bucket, which lrid reaches through a proxy that can fail."""
    pytest.importorskip("obstore")
    with proxy(moto[1]) as server:
        monkeypatch.setenv("AWS_ENDPOINT_URL", server.url)
        yield Bucket(moto[0], server)


@pytest.fixture
def web(tmp_path):
    """Serves `tmp_path`."""
    pytest.importorskip("obstore")
    with web_server(tmp_path) as server:
        yield server
