def test_words_are_listed_changed_exported_and_put_back(client):
    def listed():
        return {each["word"]: each for each in client.get("/api/vocabulary").json()["words"]}

    assert listed()["forest"]["people"] > 0
    assert client.patch("/api/words/forests", json={"rename": "AC/DC"}).json()["synonyms"] == ["forest"]
    assert client.patch("/api/words/AC/DC", json={"spread": False}).json()["spreads"] is False
    assert client.patch("/api/words/zzz", json={"rename": "a"}).status_code == 404
    text = client.get("/api/vocabulary/list").text
    assert "AC/DC = forest\n" in text
    assert client.put("/api/vocabulary/list", files={"file": b"Wald = forest"}).json()["can_undo"]
    assert "Wald" in listed()
    assert client.post("/api/vocabulary/undo").status_code == 200
    assert listed()["AC/DC"]["spread"] is False
