name: exitproof audit
description: Finds each step of the repository that can pass while a program in it fails.

inputs:
  path:
    description: The folder or file to audit.
    default: .
  strict:
    description: Whether to fail when a step or a call could not be judged.
    default: "false"

runs:
  using: composite
  # Inputs reach the shell as variables, so that they stay text.
  steps:
    - name: Build exitproof
      shell: bash
      run: cargo install --locked --debug --quiet --root "$RUNNER_TEMP/exitproof" --path "$GITHUB_ACTION_PATH"

    - name: Audit
      shell: bash
      env:
        AUDITED: ${{ inputs.path }}
        STRICT: ${{ inputs.strict }}
      run: |
        options=(--format github)
        case $STRICT in
          [Tt]rue | TRUE) options+=(--strict) ;;
          [Ff]alse | FALSE) ;;
          *) echo "::error::strict must be true or false"; exit 2 ;;
        esac
        "$RUNNER_TEMP/exitproof/bin/exitproof" audit "${options[@]}" -- "$AUDITED"
