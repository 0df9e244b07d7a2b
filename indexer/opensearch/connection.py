"""An OpenSearch client from the settings, whose errors are themetag's own and hold no secret."""

import logging
import ssl
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import opensearchpy
from opensearchpy import OpenSearch

from annotator.errors import ThemetagError
from indexer.servers import Outage, Refusal, checked_url
from indexer.settings import Settings

TIMEOUT_SECONDS = 60
_ROLE = "check that the user's role has the permissions that the manual lists under Servers"

# The client logs each answer whole, and a traceback for each failed try of what is raised here anyway.
logging.getLogger("opensearch").setLevel(logging.ERROR)
logging.getLogger("opensearchpy.trace").setLevel(logging.ERROR)


class OpenSearchError(Refusal):
    """OpenSearch refused a request, and would refuse it again."""

    def __init__(self, message: str, status: int = 0, kind: str = "") -> None:
        super().__init__(message)
        self.status = status
        self.kind = kind
        """The error's `type`, such as `index_not_found_exception`."""


def connect(settings: Settings, **options: Any) -> OpenSearch:
    """Sends nothing yet. The client is thread-safe, and raises `Outage` or `OpenSearchError`."""
    url = checked_url(settings.opensearch_url, "THEMETAG_OPENSEARCH_URL", ("https", "http"))
    secure = url.scheme == "https"
    port = url.port or (443 if secure else 80)
    login = (unquote(url.username), unquote(url.password or "")) if url.username else None
    return OpenSearch(
        [{"host": url.hostname or "localhost", "port": port, "use_ssl": secure, "url_prefix": url.path}],
        transport_class=_Transport,
        http_auth=_aws_signer(settings.opensearch_aws_region) if settings.opensearch_aws_region else login,
        ssl_context=_trusting(settings.opensearch_ca_certs) if settings.opensearch_ca_certs else None,
        timeout=TIMEOUT_SECONDS,
        pool_maxsize=32,
        **options,
    )


def is_passing(status: int) -> bool:
    """Whether a request, or one item of a bulk, may succeed as it is when sent again."""
    return status in (408, 429) or status >= 500


def reason(error: Any) -> str:
    """One line for the `error` of an answer or of a bulk item."""
    if not isinstance(error, dict):
        return " ".join(str(error).split())[:300]
    cause = error.get("caused_by") or next(iter(error.get("root_cause", ())), error)
    return reason(f"{cause.get('type')}: {cause.get('reason')}")


class _Transport(opensearchpy.Transport):
    def perform_request(self, *arguments: Any, **options: Any) -> Any:
        try:
            return super().perform_request(*arguments, **options)
        except opensearchpy.TransportError as error:
            raise _explained(error, f"OpenSearch at {self.get_connection().host}") from None
        except opensearchpy.SerializationError:
            place = self.get_connection().host
            raise OpenSearchError(
                f"{place} does not answer as OpenSearch does: check THEMETAG_OPENSEARCH_URL"
            ) from None


def _explained(error: opensearchpy.TransportError, server: str) -> ThemetagError:
    if isinstance(error, opensearchpy.SSLError):
        return OpenSearchError(
            f"{server} failed the TLS check: {error.error}; if an authority of your own signed its "
            "certificate, name that authority's PEM file in THEMETAG_OPENSEARCH_CA_CERTS"
        )
    if isinstance(error, opensearchpy.ConnectionError):
        return Outage(f"{server} cannot be reached: {error.error}")
    status = int(error.status_code)
    # AWS answers a wrong signature with the whole request, session token included, so neither is quoted.
    if status == 401:
        way_out = "check the user and password in THEMETAG_OPENSEARCH_URL, or the AWS credentials and region"
        return OpenSearchError(f"{server} refused the credentials (401): {way_out}", status)
    if status == 403 and not error.error.endswith("_exception"):
        return OpenSearchError(
            f"{server} forbade a request (403): {_ROLE}, or the AWS credentials and region", status
        )
    cause = reason(error.info.get("error", error.error) if isinstance(error.info, dict) else error.error)
    if "maxClauseCount" in cause:
        return ThemetagError("the query is too long for OpenSearch: leave some of its words out")
    if is_passing(status):
        return Outage(f"{server} cannot be used now ({status}): {cause}")
    way_out = f"; {_ROLE}" if error.error == "security_exception" else ""
    return OpenSearchError(f"{server} refused a request ({status}): {cause}{way_out}", status, error.error)


def _trusting(ca_certs: str) -> ssl.SSLContext:
    try:
        return ssl.create_default_context(cafile=Path(ca_certs).expanduser())
    except OSError as error:
        raise ThemetagError(
            f"{ca_certs} cannot be read as PEM certificates: {error}; check THEMETAG_OPENSEARCH_CA_CERTS"
        ) from error


def _aws_signer(region: str) -> opensearchpy.Urllib3AWSV4SignerAuth:
    from botocore.session import Session

    if (credentials := Session().get_credentials()) is None:
        raise ThemetagError(
            "THEMETAG_OPENSEARCH_AWS_REGION is set, but there are no AWS credentials: "
            "set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY or AWS_PROFILE, or give the machine a role"
        )
    return opensearchpy.Urllib3AWSV4SignerAuth(credentials, region)
