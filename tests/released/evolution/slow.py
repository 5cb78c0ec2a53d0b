import os
import time


def distance(text):
    time.sleep(float(os.environ.get("WAIT", 0)))
    return abs(sum(map(ord, text)) - 1500) + 1 / len(set(text))
