"""Finding pictures: the query language, the index back ends, the library's vectors and related pictures."""
