# Runs a checker and turns every failure into exit 2, with a reason on standard error.
#
#   powershell -NoProfile -ExecutionPolicy Bypass -File gate.ps1 CHECKER [ARGUMENT]...
#
# The checker is a program or a .ps1 script. It exits 0 to pass, 1 to block, and 2 if it cannot
# tell. It reads the gate's standard input. What it prints is added to $env:GATE_LOG, or else to
# gate.log. Under -Command, follow the call with: exit $LASTEXITCODE
#
# There is no param block, so that the checker's own switches pass through.

using namespace System.Management.Automation

Set-StrictMode -Off
$ErrorActionPreference = 'Stop'

# A script runs in a PowerShell of its own, where it can neither end the gate nor print past it.
# -File would give 0 for a script that runs on after an error, or that never reaches an exit.
[string] $scriptRunner = @'
$gateCode = 70; $gateSawError = $false
try {
    <call> 2>&1 | ForEach-Object {
        if ($_ -isnot [Management.Automation.ErrorRecord]) { return $_ }
        [Console]::Error.WriteLine([string] $_)
        if ($_.FullyQualifiedErrorId -notmatch 'NativeCommandError|WriteError') { $gateSawError = $true }
    } | Out-Host
    if ($null -eq $LASTEXITCODE) { throw 'The script ended without an exit code.' }
    if ($LASTEXITCODE -notin 0..255) { throw ('The script gave ' + $LASTEXITCODE) }
    if ($LASTEXITCODE -or -not $gateSawError) { $gateCode = $LASTEXITCODE }
} catch {
    [Console]::Error.WriteLine([string] $_)
} finally {
    if ($gateCode) { [Environment]::Exit($gateCode) }
}
'@

function Stop-Gate([string] $Reason) {
    # Write-Error could end the script with 1.
    try { [Console]::Error.WriteLine("gate: blocked: $Reason") } finally { exit 2 }
}

# A value as text. Unlike "$Value", this keeps a number as it was typed, such as 007 or 1.10.
function Format-Text($Value) {
    if ($null -ne $Value) { $Value.PSObject.ToString($null, [cultureinfo]::InvariantCulture) }
}

# A value as PowerShell source.
function Format-Value($Value) {
    if ($null -eq $Value) { return '$null' }
    if ($Value -is [bool] -or $Value -is [switch]) { return '$' + $Value }
    if ($Value -is [array]) { return '@(' + (@(foreach ($item in $Value) { Format-Value $item }) -join ',') + ')' }
    if ($Value -is [ValueType] -and "$Value" -match '^-?\d[\w.]*\z') { return Format-Text $Value }
    if ($Value -is [Collections.IDictionary]) { throw 'a table cannot be passed to a checker' }
    "'" + [Language.CodeGeneration]::EscapeSingleQuotedStringContent("$Value") + "'"
}

# Each argument of a call from PowerShell, as a program's Text and as a script's Source.
function Read-Call([object[]] $Values) {
    for ($at = 0; $at -lt $Values.Count; $at++) {
        $value = $Values[$at]
        # PowerShell marks an unquoted -Name in this way, and splits -Name:value after the colon.
        if ($value -isnot [string] -or -not $value.'<CommandParameterName>') {
            @{ Text = @(foreach ($item in $value) { Format-Text $item }); Source = Format-Value $value }
        } elseif ($value.EndsWith(':')) {
            $next = $Values[++$at]
            @{ Text = $value + (@(foreach ($item in $next) { Format-Text $item }) -join ','); Source = $value + (Format-Value $next) }
        } else {
            @{ Text = $value; Source = $value }
        }
    }
}

# Each argument under -File, whose $args cannot tell --out=C:/x from --out=C /x.
function Read-CommandLine([string] $Gate) {
    [string[]] $words = [Environment]::GetCommandLineArgs()
    $at = 1
    while ($at -lt $words.Count -and -not $words[$at].EndsWith($Gate, 'OrdinalIgnoreCase')) { $at++ }
    foreach ($word in $words | Select-Object -Skip ($at + 1)) { @{ Text = $word } }
}

# A word of a command line as PowerShell source. As under -File, --name is a parameter if it
# begins one of the script's $Names.
function Format-Argument([string] $Word, [string[]] $Names) {
    if ($Word -notmatch '(?s)^(?<long>-)?-(?<name>[\p{L}_][\w-]*)(:(?<value>.*))?\z') { return Format-Value $Word }
    $name, $value = $Matches.name, $Matches.value
    if ($Matches.long -and -not (@($Names) -like "$name*")) { return Format-Value $Word }
    if ($null -eq $value) { return "-$name" }
    if ($value -match '^\$?(true|false)\z') { return "-${name}:" + '$' + $Matches[1] }
    "-${name}:" + (Format-Value $value)
}

# The call of a script, as PowerShell source.
function Format-Call([ExternalScriptInfo] $Script, [hashtable[]] $Arguments) {
    $parameters = @($Script.Parameters.Values | Where-Object { $_ })
    $names = @($parameters | ForEach-Object { $_.Name; $_.Aliases })
    $sources = foreach ($argument in $Arguments) {
        if ($argument.Source) { $argument.Source } else { Format-Argument $argument.Text $names }
    }
    $call = @('&'; Format-Value $Script.Path; $sources) -join ' '

    # A pipe uses up standard input, so only a script that asks for one gets it.
    $tree = $Script.ScriptBlock.Ast
    $piped = $tree.Find({ $args[0].VariablePath.UserPath -eq 'input' }, $false) -or
        $parameters.Attributes.ValueFromPipeline -contains $true -or
        ($tree.ProcessBlock -and $names -notcontains 'ErrorAction')
    if ($piped) { '$input | ' + $call } else { $call }
}

# A word as programs split their command line. With &, 5.1 loses quotes and empty arguments.
function Format-Word([string] $Word) {
    if ($Word -match '^[^\s"&|<>^]+\z') { return $Word }
    '"' + ($Word -replace '(\\*)"', '$1$1\"' -replace '(\\+)\z', '$1$1') + '"'
}

# Without $Lines the program inherits standard input, byte for byte.
function Invoke-Program([string] $Path, [string[]] $Words, [string[]] $Lines) {
    $process = [Diagnostics.Process]::Start([Diagnostics.ProcessStartInfo] @{
        FileName = $Path
        Arguments = @(foreach ($word in $Words) { Format-Word $word }) -join ' '
        WorkingDirectory = (Get-Location -PSProvider FileSystem).ProviderPath
        UseShellExecute = $false
        RedirectStandardInput = $null -ne $Lines
        RedirectStandardOutput = $true
        RedirectStandardError = $true
    })
    $streams = $process.StandardOutput.ReadToEndAsync(), $process.StandardError.ReadToEndAsync()
    if ($null -ne $Lines) {
        try {
            foreach ($line in $Lines) { $process.StandardInput.WriteLine($line) }
            $process.StandardInput.Close()
        } catch [IO.IOException] {
            Write-Verbose 'The checker did not read all of its input.'
        }
    }
    $process.WaitForExit()
    @{ Code = $process.ExitCode; Output = ($streams.Result -join '').TrimEnd() }
}

[bool] $byFile = -not $MyInvocation.Line
[string] $checker = ''
[string] $result = ''
try {
    $first, $arguments = if ($byFile) { Read-CommandLine $MyInvocation.MyCommand.Name } else { Read-Call $args }
    $checker = $first.Text
    if (-not $checker) { throw 'no checker was named' }
    # If this file named the variable, -File would read all of standard input into it.
    $lines = $null
    if ($MyInvocation.ExpectingInput) { $lines = @((Get-Variable input).Value | ForEach-Object { "$_" }) }

    $command = $ExecutionContext.InvokeCommand.GetCommand($checker, 'Application, ExternalScript')
    if (-not $command) { throw "There is no program or script named $checker." }
    $ran = if ($command -is [ExternalScriptInfo]) {
        $text = $scriptRunner.Replace('<call>', (Format-Call $command $arguments))
        $shell = (Get-Process -Id $PID).Path
        # Installed as a .NET tool, pwsh is a library that dotnet runs.
        $library = @(if ($shell -match 'dotnet(\.exe)?$') { Join-Path $PSHOME pwsh.dll })
        Invoke-Program $shell ($library + '-NoProfile', '-NonInteractive', '-Command', $text) $lines
    } else {
        Invoke-Program $command.Path @(foreach ($argument in $arguments) { $argument.Text }) $lines
    }
    [string] $output = $ran.Output
    $result = switch ($ran.Code) {
        0 { 'passed' }
        1 { 'said no' }
        2 { 'could not tell' }
        default { "crashed with $_" }
    }
} catch {
    [string] $output = "$_"
    $result = 'could not be started'
} finally {
    # After Ctrl-C, PowerShell ignores exit and gives 0. A person's own session is left open.
    if (-not $result -and ($byFile -or [Console]::IsInputRedirected)) {
        [Console]::Error.WriteLine('gate: blocked: the gate was interrupted')
        [Environment]::Exit(2)
    }
}
if (-not $checker) { Stop-Gate $output }

[string] $log = if ($env:GATE_LOG) { $env:GATE_LOG } else { 'gate.log' }
try {
    Add-Content -LiteralPath $log -Value "$checker $result", $output -Encoding UTF8
} catch {
    Stop-Gate "$log cannot be written"
}
if ($result -eq 'passed') { exit 0 }
if ($output) { [Console]::Error.WriteLine($output) }
Stop-Gate "$checker $result"
