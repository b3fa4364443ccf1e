# shellcheck shell=bash
# bash reads this after Git Bash's launcher and any profile have put their folders on PATH.
# The redirection keeps it out of what `bash -x` prints.
{
  exitproof_first=$EXITPROOF_STAND_INS
  # A drive's colon would split the path.
  if [[ $exitproof_first != /* ]]; then exitproof_first=$(cd "$exitproof_first" && pwd); fi
  if [[ $PATH != "$exitproof_first":* ]]; then export PATH=$exitproof_first:$PATH; fi
  unset exitproof_first
  if [[ ! -f ${EXITPROOF_BASH_ENV-} ]]; then return 0; fi
} 2>/dev/null
# shellcheck source=/dev/null
. "$EXITPROOF_BASH_ENV"
