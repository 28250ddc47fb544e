import jsonschema


def test_the_schema_is_printed_anywhere(box):
    schema = box.team("schema", cwd=box.home).json
    jsonschema.Draft7Validator.check_schema(schema)
    assert schema["properties"]["watch"]["properties"]["interval"]["default"] == "2m"
