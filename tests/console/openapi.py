"""Prints the API's OpenAPI document, from which the console's types are made."""

import json
import tempfile

from sitgraph.app.api import create_api
from sitgraph.app.settings import Settings

with tempfile.TemporaryDirectory() as home:
    api = create_api(Settings(home=home, database_url=None, broker_url=None))
    print(json.dumps(api.openapi()))
