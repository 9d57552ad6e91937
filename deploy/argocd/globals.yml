# Tells the Lua linter what Argo CD gives a health check.
base: lua51
globals:
  obj:
    any: true
