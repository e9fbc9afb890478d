- id: glovebox-scan
  name: glovebox scan
  description: Fail on a high or critical weakness that is new since HEAD.
  entry: glovebox scan --delta
  args: [--fail-on=high]
  language: golang
  pass_filenames: false
  types_or: [python, javascript, jsx, ts, tsx, go, java, java-properties, c, c++, rust]
