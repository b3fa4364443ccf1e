# What every skeleton loads first. It follows the protocol in src/script/protocol.rs.
#
# A value is unknown if it is a string that holds the marker. The rest of that string is what is
# known of it. A string that starts with `text` is at least not empty.

$global:Skeleton = @{ Marker = '_unknown_'; Passes = @{}; Arguments = @() }
$global:Hidden = @{}
if ([Environment]::OSVersion.Platform -eq 'Win32NT') { $global:Hidden.WindowStyle = 'Hidden' }

function Add-Event([string] $Line) { [IO.File]::AppendAllText('events', "$Line`n") }

function Test-Flipped([string] $Switch) { " $env:EXITPROOF_FLIPPED ".Contains(" $Switch ") }

function Test-Unknown($Value) { $Value -is [string] -and $Value.Contains($Skeleton.Marker) }

# Notes that a call is reached. Gives what to start, and leaves its arguments in $Skeleton.
function Get-Program([int] $Call, [string] $Program) {
    $faulty = $env:EXITPROOF_CALL -eq "$Call"
    if ($faulty -and [int] $env:EXITPROOF_PASS) {
        # The file also counts the passes of nested shells.
        [IO.File]::AppendAllText('events', '')
        $earlier = [IO.File]::ReadAllLines('events') -match "^[cf] $Call$"
        $faulty = $earlier.Count + 1 -eq $env:EXITPROOF_PASS
    }
    $Skeleton.Arguments = '0', '--out', $Skeleton.Marker
    if (-not $faulty) {
        Add-Event "c $Call"
        if (Test-Flipped "c$Call") { $Skeleton.Arguments = , '1' }
        return $Program
    }
    Add-Event "f $Call"
    # Without a backslash in the name, PowerShell would first search all its modules.
    if ($env:EXITPROOF_FAULT -eq 'missing') { return '.\missing' }
    $Skeleton.Arguments = , $env:EXITPROOF_FAULT
    if ($env:EXITPROOF_FAULT -eq 'hang') { $Skeleton.Arguments = '0', '--sleep', '3600' }
    $Program
}

# A program that prints before it fails, so that a later stage can stop the pipeline first.
function Get-PrintingProgram([int] $Call, [string] $Program) {
    Get-Program $Call $Program
    if ($Skeleton.Arguments.Count -eq 1) { $Skeleton.Arguments += '--out', $Skeleton.Marker }
}

# These stand for cmdlets: one that prints nothing, one that gives a value, and one that reads a pipe.
function Skip-Output { }
function Get-Unknown { $Skeleton.Marker }
filter ConvertTo-Unknown { $Skeleton.Marker }
filter Copy-Input { $_ }

# What is not followed may have started a program, and the step may test its code.
function Get-Opaque {
    if (-not $ExecutionContext.SessionState.PSVariable.Get('global:LASTEXITCODE')) { $global:LASTEXITCODE = 0 }
    $Skeleton.Marker
}

# An unknown list has two items.
function Get-Pass($Count = 0, $Last = $null) {
    process { $_; $Count++; $Last = $_ }
    end { if ($Count -eq 1 -and (Test-Unknown $Last)) { $Last } }
}

function Wait-Input {
    foreach ($item in @($input) + @($args | ForEach-Object { $_ })) {
        if ($item -is [Diagnostics.Process]) { $item.WaitForExit() }
    }
}

function Measure-Input {
    $items = @($input)
    if ($items.Count -eq 1 -and (Test-Unknown $items[0])) { return $Skeleton.Marker }
    if ($items | Where-Object { $_ -isnot [int] }) { return @{ Count = $items.Count } }
    $all = $items | Measure-Object -Sum -Maximum -Minimum
    @{ Count = $all.Count; Sum = [int] $all.Sum; Maximum = [int] $all.Maximum; Minimum = [int] $all.Minimum }
}

function Step-Count([string] $Key) { ($Skeleton.Passes[$Key] = 1 + $Skeleton.Passes[$Key]) }

# A recursion over unknown values may never end, as a loop may not.
function Step-Recursion([string] $Name, [int] $Limit) {
    if ((Step-Count $Name) -gt $Limit) { Add-Event 'endless'; [Environment]::Exit(1) }
    $Name
}

function Get-Choice([int] $Choice, $Value, [bool] $Usual) {
    Add-Event "t $Choice $($Value -replace '\s', ' ')"
    $Usual -xor (Test-Flipped "t$Choice")
}

function Get-Part($Whole, $Key) {
    if ($Whole -is [Diagnostics.Process]) {
        if ($Key -eq 'ExitCode') { return $Whole.ExitCode }
        if ($Key -eq 'HasExited') { return $Whole.WaitForExit(60000) }
        if ($Key -eq 'Id') { return $Whole }
    }
    if ($Whole -is [Collections.IDictionary]) {
        if ($Whole.Contains($Key)) { return , $Whole[$Key] }
        if ($Key -eq 'Count') { return $Whole.psbase.Count }
        if ($Key -eq 'Keys') { return , @($Whole.psbase.Keys) }
        if ($Key -eq 'Values') { return , @($Whole.psbase.Values) }
        if (-not (Test-Unknown $Key)) { return }
    }
    if ($Whole -is [Collections.IList]) {
        if ($Key -in 'Count', 'Length') { return $Whole.Count }
        if ($Key -is [int]) { return , $Whole[$Key] }
        if (-not (Test-Unknown $Key)) { return $Whole | ForEach-Object { Get-Part $_ $Key } }
    }
    if ($Key -in 'Count', 'Length' -and "$Whole" -eq '') { return 0 }
    if ($null -eq $Whole) { return }
    if ($Key -eq 'Count' -and -not (Test-Unknown $Whole)) { return 1 }
    if ($Key -eq 'IsPresent') { return $Whole }
    $Skeleton.Marker
}

# One operation of an expression. An expression leaves $? alone, so this puts back what $Ok saw.
function Get-Value {
    [CmdletBinding()]
    param([string] $Operation, $A, $B, $C, [bool] $Ok)
    $ErrorActionPreference = 'SilentlyContinue'
    $unknown = "$($Skeleton.Marker)($A,$B)"
    $isKnown = -not "$A $B".Contains($Skeleton.Marker)
    $result = $unknown
    switch ($Operation) {
        { $_ -in 'Test', 'TestInLoop' } {
            if (-not (Test-Unknown $A) -or $A.StartsWith('text')) { $result = [bool] $A; break }
            $result = Get-Choice $B $A $C
            if ($_ -eq 'TestInLoop' -and (Step-Count "t$B") % 3 -eq 0) { $result = -not $result }
        }
        'Code' { $result = $A; if (Test-Unknown $A) { $result = [int] (Get-Choice $B $A $true) } }
        'Pass' {
            $result = $true
            if ((Step-Count "l$A") -gt $B) { Add-Event 'endless'; [Environment]::Exit(1) }
        }
        'IdlePass' { $result = (Step-Count "l$A") -le $B }
        'Same' { $result = $A }
        'Items' { $result = $A; if (Test-Unknown $A) { $result = $A, $A } }
        'List' { $result = $A; if ($A.Count -eq 1 -and (Test-Unknown $A[0])) { $result = $A[0] } }
        'Block' { $result = $A; if ($A -isnot [scriptblock]) { $result = { Get-Opaque } } }
        'Preference' { $result = $B; if ("$A" -in 'Stop', 'Continue', 'SilentlyContinue', 'Ignore') { $result = $A } }
        'Part' { $result = Get-Part $A $B }
        'SetPart' { if ($A -is [Collections.IDictionary] -or $A -is [Collections.IList]) { $A[$B] = $C } }
        'Append' {
            if ($A -is [Collections.ArrayList]) { $null = $A.Add($B) }
            if ($A -is [Collections.IDictionary]) { $A[$B] = $C }
        }
        'Pairs' { if ($A -is [Collections.IDictionary]) { $result = @($A.GetEnumerator() | ForEach-Object { @{ Key = $_.Key; Name = $_.Key; Value = $_.Value } }) } }
        'Wait' { $A | Wait-Input; $result = $true }
        'Derive' { if ("$A" -eq '') { $result = $A } }
        'Match' { if ("$A" -eq '') { $result = $C } }
        'Add' { if ($isKnown -or $A -is [Collections.IList] -or $A -is [Collections.IDictionary] -or "$A".StartsWith('text')) { $result = $A + $B } }
        'Multiply' { if ($A -is [ValueType] -and $B -is [ValueType]) { $result = $A * $B } }
        'Range' { if ($isKnown -and [Math]::Abs($B - $A) -le $C) { $result = $A..$B } }
        'Compute' { if ($isKnown) { $result = & $C } }
    }
    # A loop may double a value on each pass.
    if ($result -is [string] -and $result.Length -gt 200) { $result = $result.Substring(0, 100) + $Skeleton.Marker }
    if ($result -is [array] -and $result.Count -gt 1000) { $result = $Skeleton.Marker }
    , $result
    if (-not $Ok) { $PSCmdlet.WriteError([Management.Automation.ErrorRecord]::new([Exception]::new(), '', 0, $null)) }
}

$global:Operate = {
    $words = $args[0..($args.Count - 2)]
    Get-Value @words -Ok $args[-1]
}
