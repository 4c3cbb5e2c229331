"""Reads a reply of /metrics with Prometheus's own Python client, and prints its families as JSON.

Usage: metrics.py FILE CONTENT_TYPE_FILE
"""

import json
import sys
from pathlib import Path

from prometheus_client import parser
from prometheus_client.openmetrics import parser as openmetrics_parser

PARSERS = {"text/plain": parser, "application/openmetrics-text": openmetrics_parser}

text, content_type = (Path(name).read_text(encoding="utf-8") for name in sys.argv[1:])
families = {}
for family in PARSERS[content_type.split(";")[0]].text_string_to_metric_families(text):
    samples = [{"name": sample.name, "labels": sample.labels, "value": sample.value} for sample in family.samples]
    if family.name in families:
        sys.exit(f"the family {family.name} comes twice")
    families[family.name] = {"type": family.type, "samples": samples}
print(json.dumps(families))
