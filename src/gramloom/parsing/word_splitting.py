"""Splitting texts into words, in a kernel so that threads can share the work."""

import numpy as np

from gramloom.grammar.flat import FIRST_WORD, UNKNOWN_WORD, Batch
from gramloom.grammar.model import LAST_SPACE
from gramloom.runtime.jit import jit_bare

_IS_SPACE = np.array([chr(code).isspace() for code in range(LAST_SPACE + 1)])


@jit_bare
def split_words(texts: Batch, words: Batch) -> None:
    """Replace the characters of `texts` by the codes of their words, in place. `words` is sorted."""
    codes, starts = texts
    at = count = 0
    for text in range(1, len(starts)):
        begin, end = at, starts[text]
        for at in range(begin, end + 1):
            if at < end and not (codes[at] <= LAST_SPACE and _IS_SPACE[codes[at]]):
                continue
            if at > begin:
                code = codes[begin] if at == begin + 1 else UNKNOWN_WORD
                low, high = 0, len(words.starts) - 1
                while code == UNKNOWN_WORD and low < high:
                    middle = (low + high) >> 1
                    mine, theirs, stop = begin, words.starts[middle], words.starts[middle + 1]
                    while mine < at and theirs < stop and codes[mine] == words.codes[theirs]:
                        mine, theirs = mine + 1, theirs + 1
                    if mine == at and theirs == stop:
                        code = FIRST_WORD + middle
                    elif theirs == stop or (mine < at and codes[mine] > words.codes[theirs]):
                        low = middle + 1
                    else:
                        high = middle
                codes[count] = code
                count += 1
            begin = at + 1
        starts[text] = count
