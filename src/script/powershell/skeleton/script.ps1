# Stands for a script that a step calls. It takes the probe's arguments.
param([string[]] $Words)
if ($Words -contains '--sleep') { [Threading.Thread]::Sleep(1000 * $Words[2]) }
if ($Words -contains '--out') { $Words[2] }
exit [int] $Words[0]
