import json


def read_json(file):
    return json.loads(file.read_text("utf-8"))


def write_json(file, document):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(json.dumps(document, indent=1) + "\n")


def json_lines(text):
    return [json.loads(line) for line in text.splitlines()]
