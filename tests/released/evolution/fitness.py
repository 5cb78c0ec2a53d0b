def distance(text):
    return abs(sum(map(ord, text)) - 1500) + 1 / len(set(text))
