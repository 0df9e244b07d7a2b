"""Words of a query that say nothing of a picture, unless a picture has them as tags."""

FILLERS = {
    *("a", "an", "the", "and", "are", "is", "all", "any", "everything", "my", "our", "taken"),
    *("at", "by", "during", "for", "from", "in", "near", "next", "of", "on", "to", "with"),
    *(
        "image",
        "images",
        "photo",
        "photos",
        "photograph",
        "photographs",
        "pic",
        "pics",
        "picture",
        "pictures",
    ),
    *("find", "find me", "give me", "search for", "show me", "show photos", "show pictures", "can you"),
}

ALL = {"all", "everything", "my", "our"}
"""With nothing but other fillers, they ask for every picture: `all my photos`."""

STAYS = {"holiday", "holidays", "journey", "travel", "trip", "trips", "vacation", "visit", "weekend"}
"""Beside a place they add nothing: `our trip to Japan` asks for Japan."""
