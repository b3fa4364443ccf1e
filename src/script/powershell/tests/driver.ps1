# Runs each script of runs.txt in this one process, and prints how it ended.

foreach ($line in [IO.File]::ReadAllLines('runs.txt')) {
    $file, $env:EXITPROOF_CALL, $env:EXITPROOF_PASS, $env:EXITPROOF_FAULT, $env:EXITPROOF_FLIPPED = $line.Split('|')
    [IO.File]::WriteAllText('events', '')
    # A runspace of its own, since an outer `try` would change what errors do.
    $shell = [powershell]::Create().AddScript(". ./$file *>`$null; if (`$?) { 'ok' } else { `"exit `$LASTEXITCODE`" }")
    try { $ending = $shell.Invoke()[-1] } catch { $ending = 'threw' }
    $shell.Dispose()
    [Console]::WriteLine("$ending|$([IO.File]::ReadAllLines('events') -join ',')")
}
