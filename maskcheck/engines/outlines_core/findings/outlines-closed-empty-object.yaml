title: An object that may have no property does not compile
versions: 0.2.14
severity: default
default_path: true
reached_by: A strict tool without arguments, if its schema leaves out `properties`.
rating: fix
text: The schema allows `{}`. It compiles once it has an empty `properties` too.
reproduction:
  needs: outlines-core==0.2.14
  setup: [allows]
  code: |
    try:
        allows({"type": "object", "additionalProperties": False}, b"{}")
    except ValueError as error:
        print(str(error).split(" false")[0])  # -> Unsupported JSON Schema structure
