"""A database or a bucket that lasts as long as one test or one benchmark."""

import os
from contextlib import contextmanager
from urllib.parse import unquote, urlsplit
from uuid import uuid4


@contextmanager
def database(server, template="template1"):
    import psycopg

    name = f"test_{uuid4().hex[:12]}"
    with psycopg.connect(server, autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {name} TEMPLATE {template}")
    try:
        yield urlsplit(server)._replace(path=f"/{name}").geturl()
    finally:
        with psycopg.connect(server, autocommit=True) as connection:
            connection.execute(f"DROP DATABASE {name} WITH (FORCE)")


def aws_variables(url):
    server = urlsplit(url)
    return {
        "AWS_ENDPOINT_URL": f"{server.scheme}://{server.netloc.rpartition('@')[2]}",
        "AWS_ACCESS_KEY_ID": unquote(server.username),
        "AWS_SECRET_ACCESS_KEY": unquote(server.password),
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_CONFIG_FILE": os.devnull,
        "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
    }


def point_aws_at(url, monkeypatch):
    for name in [name for name in os.environ if name.startswith("AWS_")]:
        monkeypatch.delenv(name)
    for name, value in aws_variables(url).items():
        monkeypatch.setenv(name, value)


@contextmanager
def bucket():
    """On the server that the AWS_* variables name."""
    from s3fs import S3FileSystem

    name, s3 = f"test-{uuid4().hex[:12]}", S3FileSystem(skip_instance_cache=True, use_listings_cache=False)
    s3.mkdir(name)
    try:
        yield f"s3://{name}"
    finally:
        s3.rm(name, recursive=True)
