"""Keep CPython busy for a number of CPU seconds, on the sources of its own library."""

import collections
import io
import itertools
import pathlib
import pickle
import sys
import time
import tokenize


def digest(source: bytes) -> int:
    code = compile(source, "source", "exec")
    tokens = [token.string for token in tokenize.tokenize(io.BytesIO(source).readline)]
    pairs = collections.Counter(zip(tokens, tokens[1:]))
    return len(code.co_names) + len(pickle.loads(pickle.dumps(pairs.most_common())))


def main(seconds: float) -> None:
    for path in itertools.cycle(sorted(pathlib.Path(tokenize.__file__).parent.glob("*.py"))):
        if time.process_time() > seconds:
            return
        digest(path.read_bytes())


main(float(sys.argv[1]))
