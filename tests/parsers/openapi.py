"""Checks an OpenAPI document with openapi-spec-validator, and prints the faults as JSON.

Usage: openapi.py FILE
"""

import json
import sys
from pathlib import Path

from openapi_spec_validator import OpenAPIV31SpecValidator

document = json.loads(Path(sys.argv[1]).read_text(encoding="utf-8"))
print(json.dumps([str(error) for error in OpenAPIV31SpecValidator(document).iter_errors()]))
