- id: ratchet
  name: Ratchet
  description: Judge the staged change with the repository's own tests and checks, in a sandbox.
  entry: agent verify --quick --staged
  language: system
  pass_filenames: false
  always_run: true
  require_serial: true
  stages: [pre-commit]
