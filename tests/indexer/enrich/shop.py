"""Somebody else's index, as its owner uses it."""

SUBJECTS = ("dog", "sea", "car")


class Shop:
    def __init__(self, client, name, site, library):
        self.client, self.name, self.site, self.library = client, name, site, library
        self.companion = f"{name}-companion"

    def create(self, settings=None, name=None, **mappings):
        settings = {"number_of_replicas": 0, **(settings or {})}
        self.client.indices.create(index=name or self.name, body={"settings": settings, "mappings": mappings})

    def put(self, id, subject=None, shot=0, index=None, options=None, **fields):
        image = {"image": self.site.photo(subject, shot)} if subject else {}
        self.client.index(index=index or self.name, id=id, body=image | fields, **options or {})

    def fill(self, count, shots=0):
        lines = []
        for number in range(count):
            subject = SUBJECTS[number % len(SUBJECTS)]
            image = self.site.photo(subject, number % shots if shots else number)
            lines += [{"index": {"_id": f"d{number}"}}, {"image": image, "kind": subject, "price": number}]
        assert not self.client.bulk(index=self.name, body=lines)["errors"]

    def enrich(self, image_field="image", index=None, **options):
        target = {} if options.get("in_place") else {"companion": self.companion}
        return self.library.enrich(index or self.name, image_field, self.site.url, **target | options)

    def get(self, id, index=None, **options):
        return self.client.get(index=index or self.name, id=id, **options)

    def words(self, id, index=None):
        return self.get(id, index)["_source"].get("themetag", {}).get("words")

    def search(self, body, index=None):
        self.client.indices.refresh(index=index or self.name)
        return self.client.search(index=index or self.name, body={"size": 1000} | body)

    def ids(self, query=None, index=None):
        return {
            hit["_id"] for hit in self.search({"query": query or {"match_all": {}}}, index)["hits"]["hits"]
        }

    def snapshot(self):
        """All that its owner could notice."""
        hits = self.search({"version": True, "seq_no_primary_term": True})["hits"]["hits"]
        return self.client.indices.get(index=f"{self.name}*"), {hit["_id"]: hit for hit in hits}
