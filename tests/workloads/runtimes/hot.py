"""Spends its time in hot_loop: first under in_parent, then in a forked worker under in_worker."""

import os
import sys
import time


def hot_loop():
    end = time.process_time() + 0.2
    while time.process_time() < end:
        sum(range(20000))


def in_parent():
    hot_loop()


def in_worker():
    hot_loop()


in_parent()
if os.fork() == 0:
    in_worker()
    sys.exit()
os.wait()
