# shellcheck shell=sh
# Runs the file `request` in a subshell for each line of input, and prints its status.
#
# It is passed on one line, so each statement ends with a semicolon.
exec 3>&1 4<&0 </dev/null >/dev/null 2>&1;
case $- in *e*) _errexit=-e ;; *) _errexit=+e ;; esac;
set +e;
while read -r _line <&4; do
  # shellcheck disable=SC1091
  (set "$_errexit"; . ./request);
  echo "$?" >&3;
done
