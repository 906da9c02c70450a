"""The file formats of a plain table. Each reader gives rows under the names that the file has."""
