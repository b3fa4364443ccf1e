- id: exitproof-audit
  name: exitproof audit
  description: Finds each step that can pass while a program in it fails.
  entry: exitproof audit
  language: rust
  # A script is judged as the steps of other files call it, so the whole repository is read.
  pass_filenames: false
  always_run: true
