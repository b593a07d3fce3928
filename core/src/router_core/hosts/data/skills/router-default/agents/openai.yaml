interface:
  display_name: "{{label}}"
  short_description: "{{summary}}"
policy:
  allow_implicit_invocation: false
