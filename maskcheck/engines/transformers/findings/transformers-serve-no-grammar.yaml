title: "`response_format` has no effect"
versions: 5.27.1
severity: default
default_path: true
reached_by: Any chat request with that field.
rating: deliberate
why: The server lists the field as unused, and logs a warning that it ignores it.
text: The answer should be a JSON object.
reproduction:
  server: transformers-serve
  setup: [ask]
  code: |
    chat X '"response_format":{"type":"json_object"}'  # -> "content":"Hello world
