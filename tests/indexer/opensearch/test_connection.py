import base64
import logging
import os
import ssl
import traceback

import pytest
import trustme
from botocore.auth import SigV4Auth
from botocore.awsrequest import AWSRequest
from botocore.credentials import Credentials

from annotator.errors import ThemetagError
from indexer.opensearch.connection import OpenSearchError, connect
from indexer.servers import Outage
from indexer.settings import read_settings
from tests.servers.proxy import HANG_UP, Proxy

SECRET = "s3cr3t"


def client(url, **settings):
    return connect(read_settings(opensearch_url=url, **settings))


@pytest.fixture
def secured(opensearch_url, tmp_path):
    """OpenSearch behind TLS, and the file of the authority that signed its certificate."""
    authority, context = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    with Proxy(opensearch_url, context) as proxy:
        yield proxy, str(tmp_path / "ca.pem")


@pytest.fixture
def no_aws(monkeypatch):
    for name in [name for name in os.environ if name.startswith("AWS_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    for name in ("AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE", "BOTO_CONFIG"):
        monkeypatch.setenv(name, os.devnull)


def test_certificate_is_refused_unless_its_authority_is_named(secured):
    proxy, ca_certs = secured
    with pytest.raises(OpenSearchError, match="THEMETAG_OPENSEARCH_CA_CERTS"):
        client(proxy.url).info()
    assert proxy.requests == []
    assert "version" in client(proxy.url, opensearch_ca_certs=ca_certs).info()


def test_certificate_for_another_host_is_refused(secured):
    proxy, ca_certs = secured
    with pytest.raises(OpenSearchError, match="TLS check"):
        client(proxy.url.replace("127.0.0.1", "localhost"), opensearch_ca_certs=ca_certs).info()


def test_missing_certificate_file_is_named(tmp_path):
    with pytest.raises(ThemetagError, match=r"nowhere\.pem"):
        client("https://127.0.0.1", opensearch_ca_certs=str(tmp_path / "nowhere.pem"))


def test_password_is_decoded_and_sent_as_basic_authorisation(proxy):
    client(proxy.url.replace("//", "//ann:p%40ss%2F@")).info()
    assert proxy.requests[0].headers["authorization"] == "Basic " + base64.b64encode(b"ann:p@ss/").decode()


def test_aws_signature_covers_the_request_as_it_arrives(proxy, no_aws, monkeypatch):
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", "dummy")
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", SECRET)
    proxy.fault = lambda request: (200, {})
    client(proxy.url, opensearch_aws_region="eu-west-1").search(index="a*", body={"size": 0}, routing="b")
    (request,) = proxy.requests
    fields = dict(field.split("=") for field in request.headers["authorization"].split(" ", 1)[1].split(", "))
    signed = {name: request.headers[name] for name in fields["SignedHeaders"].split(";")}
    arrived = AWSRequest(request.method, proxy.url + request.path, signed, request.body)
    arrived.context["timestamp"] = request.headers["x-amz-date"]
    signer = SigV4Auth(Credentials("dummy", SECRET), "es", "eu-west-1")
    text = signer.string_to_sign(arrived, signer.canonical_request(arrived))
    assert fields["Signature"] == signer.signature(text, arrived)


def test_aws_signing_without_credentials_says_how_to_give_them(no_aws):
    with pytest.raises(ThemetagError, match="AWS_ACCESS_KEY_ID"):
        client("https://127.0.0.1", opensearch_aws_region="eu-west-1")


@pytest.mark.parametrize(
    ("fault", "expected"),
    [
        (HANG_UP, Outage),
        ((429, {"error": {"type": "rejected_execution_exception", "reason": "busy"}}), Outage),
        ((503, {"error": "no node"}), Outage),
        ((401, {"error": f"wrong password {SECRET}"}), OpenSearchError),
        ((403, {"message": f"x-amz-security-token:{SECRET}"}), OpenSearchError),
        ((400, {"error": {"type": "parsing_exception", "reason": "no"}}), OpenSearchError),
    ],
)
def test_outage_is_told_from_refusal_and_no_secret_shows(proxy, caplog, fault, expected):
    caplog.set_level(logging.DEBUG)
    proxy.fault = lambda request: fault
    with pytest.raises(expected, match=proxy.url) as raised:
        client(proxy.url.replace("//", f"//ann:{SECRET}@")).info()
    assert SECRET not in "".join(traceback.format_exception(raised.value)) + caplog.text


@pytest.mark.parametrize(
    "url", ["ann:{}@127.0.0.1", "http://ann:{}/x@127.0.0.1", "http://ann:1#{}@127.0.0.1"]
)
def test_malformed_url_is_refused_without_quoting_it(url):
    with pytest.raises(ThemetagError, match="malformed") as raised:
        client(url.format(SECRET))
    assert SECRET not in "".join(traceback.format_exception(raised.value))


def test_refusal_carries_its_status_and_type(opensearch, index_name):
    with pytest.raises(OpenSearchError, match=index_name) as raised:
        opensearch.search(index=index_name)
    assert (raised.value.status, raised.value.kind) == (404, "index_not_found_exception")
