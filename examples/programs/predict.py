"""Predicts from a default network that Millrace exported, with Python's standard library alone.

Usage: predict.py MODEL.safetensors < ROWS.jsonl
It is slow, and meant to be read: `encode` is the format of features, and `outputs` is the two default networks.
"""
import itertools
import json
import math
import struct
import sys
import unicodedata
from datetime import datetime, timezone

NO_ID = -(1 << 63)
PERIODS = [86_400, 7 * 86_400, 365.2425 * 86_400]


def rotate(value, by, bits):
    value &= (1 << bits) - 1
    return (value << by | value >> bits - by) & (1 << bits) - 1


def signed(value, bits):
    return value - (value >> bits - 1 << bits)


def bucket(text, buckets):
    """The same as abs(mmh3.hash(text)) % buckets."""
    data, state = text.encode(), 0
    for at in range(0, len(data), 4):
        state ^= rotate(int.from_bytes(data[at : at + 4], "little") * 0xCC9E2D51, 15, 32) * 0x1B873593
        state = rotate(state, 13, 32) * 5 + 0xE6546B64 if at + 4 <= len(data) else state
    state = (state ^ len(data)) % 2**32
    for shift, factor in (16, 0x85EBCA6B), (13, 0xC2B2AE35), (16, 1):
        state = (state ^ state >> shift) * factor % 2**32
    return abs(signed(state, 32)) % buckets


def id_key(text):
    """A whole number is its own key. Otherwise this is the same as mmh3.hash64(text, 104729)[0]."""
    digits = text.removesuffix(".0")
    if digits.isascii() and digits.removeprefix("-").isdigit() and str(int(digits)) == digits and abs(int(digits)) < -NO_ID:
        return int(digits)
    data, halves, factors = text.encode(), [104_729] * 2, (0x87C37B91114253D5, 0x4CF5AD432745937F)
    for at in range(0, len(data), 16):
        for i, (turn, later_turn, added) in enumerate([(31, 27, 0x52DCE729), (33, 31, 0x38495AB5)]):
            halves[i] ^= rotate(int.from_bytes(data[at + 8 * i : at + 8 * i + 8], "little") * factors[i], turn, 64) * factors[1 - i]
            if at + 16 <= len(data):
                halves[i] = (rotate(halves[i], later_turn, 64) + halves[1 - i]) * 5 + added
    first, second = (half ^ len(data) for half in halves)
    total = 0
    for half in (first + second) % 2**64, (first + 2 * second) % 2**64:
        for factor in 0xFF51AFD7ED558CCD, 0xC4CEB9FE1A85EC53, 1:
            half = (half ^ half >> 33) * factor % 2**64
        total += half
    return signed(total % 2**64, 64)


def flat(value):
    return [each for item in value for each in flat(item)] if isinstance(value, list) else [value]


def names(value):
    """7, 7.0 and "7" are one category."""
    whole = (int(each) if isinstance(each, float) and each.is_integer() else each for each in flat(value) if each is not None)
    return [each if isinstance(each, str) else json.dumps(each) for each in whole]


def words(text):
    runs = itertools.groupby(text.lower(), lambda letter: unicodedata.category(letter)[0] in "LMN")
    return ["".join(letters) for is_word, letters in runs if is_word]


def at_path(row, path):
    """A field of a nested object goes by its path, such as user.age."""
    outer = next((key for key in row if path.startswith(key + ".") and isinstance(row[key], dict)), None)
    return row.get(path) if path in row or outer is None else at_path(row[outer], path[len(outer) + 1 :])


def numbers(how, value):
    value = json.loads(value) if isinstance(value, str) else value
    given = [None] * len(how["means"]) if value is None else flat(value)
    bound = how.get("bound") or math.inf
    filled = [mean if number is None else number for number, mean in zip(given, how["means"])]
    scaled = [(number - mean) / deviation for number, mean, deviation in zip(filled, how["means"], how["deviations"])] if how["scaled"] else filled
    return [max(-bound, min(bound, number)) for number in scaled] + [float(None in given)] * how["flagged"]


def encode(how, value):
    """Returns one column's part of the features."""
    match how["encoding"]:
        case "numbers":
            return numbers(how, value)
        case "time":
            if isinstance(value, str):
                time = datetime.fromisoformat(value)
                value = time.replace(tzinfo=time.tzinfo or timezone.utc).timestamp()
            waves = [0.0 if value is None else wave(2 * math.pi * math.fmod(value, period) / period) for period in PERIODS for wave in (math.sin, math.cos)]
            return waves + numbers(how["seconds"], value)
        case "one-hot":
            given = set(names(value))
            return [float(value is None), float(bool(given - set(how["values"]))), *(float(name in given) for name in how["values"])]
        case "hashed" if isinstance(value, dict):
            counts = [0.0] * how["buckets"]
            for key, amount in value.items():
                if isinstance(amount, (str, bool)):
                    key, amount = f"{key}={names(amount)[0]}", 1
                counts[bucket(key, how["buckets"])] += amount or 0
            return counts
        case "hashed":
            keys = [word for text in names(value) for word in words(text)] if how["words"] else names(value)
            counts = [0.0] * how["buckets"]
            for key in keys:
                counts[bucket(key, how["buckets"])] += len(keys) ** -0.5 if how["words"] else 1
            return counts
    return []


class Model:
    def __init__(self, path):
        with open(path, "rb") as file:
            header = json.loads(file.read(struct.unpack("<Q", file.read(8))[0]))
            data = memoryview(file.read())
        self.features = json.loads(header.pop("__metadata__")["features"])["fitted"]
        self.arrays = {}
        for name, array in header.items():
            values = data[slice(*array["data_offsets"])].cast({"F32": "f", "I64": "q"}[array["dtype"]]).tolist()
            width = array["shape"][-1]
            self.arrays[name] = [values[at : at + width] for at in range(0, len(values), width)] if len(array["shape"]) == 2 else values
        self.tables = {
            column: (dict(zip(self.arrays[column + ".ids"], self.arrays[column + ".rows"])), [0.0] * header[column + ".rows"]["shape"][1])
            for column, how in self.features["columns"].items()
            if how["encoding"] == "ids"
        }

    def linear(self, name, inputs):
        return [sum(w * x for w, x in zip(weights, inputs)) + bias for weights, bias in zip(self.arrays[name + ".weight"], self.arrays[name + ".bias"])]

    def outputs(self, row):
        inputs = [number for column, how in self.features["columns"].items() for number in encode(how, at_path(row, column))]
        if not self.tables:
            return self.linear("2", [max(0.0, unit) for unit in self.linear("0", inputs)])
        fields = []
        for column, (table, zeros) in self.tables.items():
            rows = [table.get(id_key(name), zeros) for name in names(at_path(row, column))] or [zeros]
            fields.append([sum(place) / len(rows) for place in zip(*rows)])
        inputs += flat(fields)
        scores = self.linear("output", inputs + [max(0.0, unit) for unit in self.linear("hidden", inputs)])
        if len(scores) == 1:
            scores[0] += sum(field[0] for field in fields) + sum(a * b for one, other in itertools.combinations(fields, 2) for a, b in zip(one[1:], other[1:]))
        return scores

    def predict(self, row):
        """Returns each class's probability, or the quantity."""
        label, scores = self.features["label"], self.outputs(row)
        if not label["classes"]:
            return label["mean"] + label["deviation"] * scores[0]
        scores = [0.0, *scores] if len(scores) == 1 else scores
        odds = [math.exp(score - max(scores)) for score in scores]
        return {name: each / sum(odds) for name, each in zip(label["classes"], odds)}


if __name__ == "__main__":
    model = Model(sys.argv[1])
    for line in sys.stdin.buffer:
        print(json.dumps(model.predict(json.loads(line))))
