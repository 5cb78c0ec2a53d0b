import json

import pytest

from gramloom.runtime.user_code.commands import Finished
from gramloom.runtime.user_code.outcomes import crashed
from gramloom.testing.triage import observe, verdict_on


def signature(errors, text="x"):
    return verdict_on(crashed(-6, errors), text, ()).signature


@pytest.mark.parametrize(
    ("first", "same", "other"),
    [
        (
            "t: parse.c:40: Assertion `a' failed",
            "t: parse.c:40: Assertion `a' failed\n",
            "t: parse.c:52: Assertion",
        ),
        ("bad key 'ab' at 0x7f3a, byte 12", "bad key 'c d' at 0x11, byte 7", "bad value at byte 7"),
        ('File "/a/t.py", line 3\nKeyError: a', 'File "/b/t.py", line 3\nKeyError: b', 'File "t.py", line 9'),
    ],
)
def test_a_crash_is_known_by_what_does_not_vary(first, same, other):
    assert signature(first) == signature(same) != signature(other)


def test_an_echo_of_the_input_does_not_count():
    assert signature("cannot read [a,\nb]\n", "[a,\nb]") == signature("cannot read cd\n", "cd")


def test_a_shell_that_reports_a_signal_has_crashed():
    assert [verdict_on(Finished(status, "", ""), "", ()).kind for status in (0, 1, 139)] == [
        "accepted",
        "rejected",
        "crash",
    ]


def test_a_stack_that_runs_out_is_one_fault():
    def down(text):
        return len(json.dumps(text)) + down(text)

    def deeper(depth):
        return deeper(depth - 1) if depth else observe((), down, "a").signature

    assert len({deeper(depth) for depth in range(6)}) == 1


OVERFLOW = """==71==ERROR: AddressSanitizer: heap-buffer-overflow on address 0x6020
    #0 0x7f86 in __interceptor_strcpy ../src/libsanitizer/asan/asan_interceptors.cpp:425
    #1 0x560e in main /src/copy.c:{}
SUMMARY: AddressSanitizer: heap-buffer-overflow ../src/libsanitizer/asan/asan_interceptors.cpp:425
==71==ABORTING
"""


@pytest.mark.parametrize(
    ("status", "report"),
    [
        (1, OVERFLOW),
        (101, "\nthread 'main' (9017) panicked at src/main.rs:{}:80:\nindex out of bounds\n"),
        (2, "panic: runtime error: index out of range\n\ngoroutine 1 [running]:\n\t/src/main.go:{} +0x1d\n"),
    ],
)
def test_a_reported_crash_is_no_rejection(status, report):
    first, second = (verdict_on(Finished(status, "", report.format(line)), "x", ()) for line in (5, 9))
    assert first.kind == second.kind == "crash" and first.signature != second.signature


@pytest.mark.parametrize("errors", ["SUMMARY: AddressSanitizer: 4 byte(s) leaked", "panic: is no keyword\n"])
def test_a_leak_or_a_mere_word_is_no_crash(errors):
    assert verdict_on(Finished(1, "", errors), "x", ()).kind == "rejected"


def test_a_target_that_is_a_generator_is_run():
    def documents(text):
        yield from map(int, text.split())

    assert observe((), documents, "1 2") is None
    assert observe((), documents, "1 x").kind == "crash"
