#!/bin/sh
# Runs a checker and turns every failure into exit 2, with a reason on standard error.
#
#   sh gate.sh CHECKER [ARGUMENT]...
#
# The checker exits 0 to pass, 1 to block, and 2 if it cannot tell. It reads the gate's
# standard input. What it prints is added to $GATE_LOG, or else to gate.log.

block() {
  printf 'gate: blocked: %s\n' "$1" >&2
  exit 2
}
trap 'block "the gate was interrupted"' HUP INT QUIT TERM
# A caller's errexit would end the gate with the checker's own code.
set +e

[ -n "${1-}" ] || block "no checker was named"

# No pipe to tee: it would report tee's code, and dash has no pipefail.
output=$("$@" 2>&1)
code=$?
case $code in
  0) result="passed" ;;
  1) result="said no" ;;
  2) result="could not tell" ;;
  126 | 127) result="could not be started" ;;
  *) result="crashed with $code" ;;
esac

log=${GATE_LOG:-gate.log}
printf '%s %s\n%s\n' "$1" "$result" "$output" >>"$log" || block "$log cannot be written"
[ "$code" = 0 ] && exit 0
[ -z "$output" ] || printf '%s\n' "$output" >&2
block "$1 $result"
