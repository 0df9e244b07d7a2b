from contextlib import closing

from indexer.opensearch import bulk
from indexer.opensearch.connection import connect
from indexer.settings import read_settings


def test_large_writes_go_in_several_requests_and_keep_their_order(proxy, index_name, monkeypatch):
    monkeypatch.setattr(bulk, "BYTES_A_REQUEST", 1000)
    items = [({"create": {"_id": id}}, {"text": "å" * 150}) for id in "abcdabe"]
    with closing(connect(read_settings(opensearch_url=proxy.url))) as client:
        outcomes = bulk.send_bulk(client, items, index=index_name)
    assert [outcome.status for outcome in outcomes] == [201, 201, 201, 201, 409, 409, 201]
    assert max(len(request.body) for request in proxy.requests) <= 1000
