import json
import pathlib

# As upstream's, no package-data names this file: a wheel has it only because git lists it.
pipeline = json.loads((pathlib.Path(__file__).parent / "configs" / "pipeline.json").read_text())
