interface:
  display_name: "{{label}}"
  short_description: "{{summary}}"
policy:
  allow_implicit_invocation: false
# Codex otherwise gives a server one second to start, then asks the model without its tools.
dependencies:
  tools:
    - type: "mcp"
      value: "router"
