# shellcheck shell=sh disable=SC2034,SC2317
# What skeletons call. ../protocol.rs describes the variables and the events.
#
# A skeleton gets the paragraphs that it uses, on one line, so each statement ends with a semicolon.
# They use only what every shell has built in. A value that holds U is not known, and one that
# holds nothing else may even be empty.

# _call NUMBER INPUT STATUS stands in for a program.
_call() {
  _chose=; _code=0; _input=U;
  if [ "$2" != alone ]; then
    _input=;
    while read -r _line; do _input=$_input$_line; done;
  fi;
  if [ "$1" = "$EXITPROOF_CALL" ] && _is_due; then
    echo "f $1" >>events;
    _code=$EXITPROOF_FAULT;
  else
    echo "c $1" >>events;
    case $EXITPROOF_FLIPPED in *" c$1 "*) _code=1 ;; esac;
  fi;
  case $_code:$2:$3:$_input in
    0:fails:*:) return 1 ;;
    0:counts:*:) echo 0 2>/dev/null || :; return 1 ;;
    0:silent:*:) return 0 ;;
    0:*) { echo U; echo U; } 2>/dev/null || :; return 0 ;;
    hang:*:timeout:*) return 124 ;;
    hang:*) if [ -n "${_timed-}" ]; then exit 124; fi; exitwith 0 --sleep 86400 ;;
    *:[0-9]*:*) return "$3" ;;
    missing:*) return 127 ;;
  esac;
  return "$_code";
};
_is_due() {
  if [ "$EXITPROOF_PASS" = 0 ]; then return 0; fi;
  _pass=0; set -C;
  while [ "$_pass" != "$EXITPROOF_PASS" ]; do
    _pass=$((_pass + 1));
    if [ ! -e "pass$_pass" ] && true 2>/dev/null >"pass$_pass"; then
      if [ "$_pass" = "$EXITPROOF_PASS" ]; then return 0; fi;
      break;
    fi;
  done;
  return 1;
};

# _spare NUMBER INPUT puts in _output what a call would print, unless that call is to fail.
_spare() {
  case "$EXITPROOF_FLIPPED c$EXITPROOF_CALL " in *" c$1 "*) return 1 ;; esac;
  echo "c $1" >>events;
  case $2 in *[Uw0-9]*) _output=U${IFS#??}U ;; *) _output= ;; esac;
};

# _test NUMBER OPERATOR [OPERAND]... is a real test if the operands are known, and else a choice.
_test() {
  _chose=;
  case $2:${3-}${4-} in
    match:) return 1 ;;
    -n: | -n:*[w0-9\ ]*) if [ -n "$3" ]; then return 0; fi; return 1 ;;
    -n:* | match:* | *U*) ;;
    *) if test "$3" "$2" "$4" 2>/dev/null; then return 0; fi; return 1 ;;
  esac;
  _choose "$@";
};

# _number NUMBER VALUE prints a code to exit with.
_number() {
  case $2 in *[!0-9]*) if _choose "$1"; then echo 0; else echo 1; fi ;; *) echo "$2" ;; esac;
};

# _exists NUMBER CALL... asks for the program of these calls.
_exists() {
  case $EXITPROOF_FAULT:" $* " in
    missing:*" c$EXITPROOF_CALL "*) echo "f $EXITPROOF_CALL" >>events; return 1 ;;
  esac;
  _choose "$1";
};

_choose() {
  _chose=1;
  echo "t $*" >>events;
  case $EXITPROOF_FLIPPED in *" t$1 "*) return 1 ;; esac;
};

# On a shell without [[ this fails, as the step's own test would.
_double() {
  eval '[[ -n 1 ]]';
};

# _with CODE puts a saved status back in $?.
_with() {
  return "$1";
};

# In a subshell this ends only that, so it leaves a file for the loops around it.
_endless() {
  echo endless >>events;
  echo >>endless;
  exit 1;
};

# An array is one string of words. _count ITEM... prints its length.
_count() {
  case " $* " in *" U "*) echo U ;; *) echo $# ;; esac;
};

# _keys ITEM... prints its indices.
_keys() {
  _key=0;
  while [ "$_key" -lt $# ]; do echo "$_key"; _key=$((_key + 1)); done;
};

# _item INDEX ITEM... prints one item.
_item() {
  case $1 in '' | *[!0-9]*) echo U; return ;; esac;
  if [ $# -gt $(($1 + 1)) ]; then shift $(($1 + 1)); echo "$1"; else echo U; fi;
};
