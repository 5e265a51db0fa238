"""From a file's bytes to its text."""

from charset_normalizer import from_bytes

from twostate.errors import InputError


def text_of(data: bytes, name: object) -> str:
    # Numbers and schemes are no language, so it gets no sample to judge. With one, it takes
    # UTF-8's µ and − for Windows-1252, and decodes the whole file again to compare.
    encodings = ["utf_8", "utf_16", "cp1252"]
    match = from_bytes(
        data, cp_isolation=encodings, steps=1, chunk_size=0, preemptive_behaviour=False
    ).best()
    if match is None or "\0" in (text := str(match)):
        raise InputError(
            f"{name}: this is not text in UTF-8, UTF-16 or Windows-1252; export it as text"
        )
    return text
