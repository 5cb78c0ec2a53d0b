import re


def check(text):
    while (simpler := re.sub(r"[0-9]+|\(n\)|n[+*]n", "n", text)) != text:
        text = simpler
    return text == "n"
