"""Produces events with librdkafka, 500 under each codec. Usage: produce.py BOOTSTRAP TOPIC"""
import json
import sys

from confluent_kafka import Producer

for number, codec in enumerate(["none", "gzip", "snappy", "lz4", "zstd"]):
    producer = Producer({"bootstrap.servers": sys.argv[1], "compression.type": codec, "linger.ms": 50})
    for event in range(500 * number, 500 * (number + 1)):
        producer.produce(sys.argv[2], json.dumps({"id": event}))
    assert producer.flush(30) == 0
