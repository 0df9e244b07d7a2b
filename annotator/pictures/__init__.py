"""Picture files: finding them, seeing them as a person does, and the keywords in and beside them."""
