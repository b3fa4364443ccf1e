# Parses each text of request.json, and writes its syntax tree to answer.json. Nothing of a text runs.
#
# Texts and details are Base64, so neither file needs the JSON cmdlets, which are slow to load.
# A tree is a list of [kind, start, end, parent, detail], with offsets in UTF-16 units.

$ErrorActionPreference = 'Stop'
$utf8 = [Text.UTF8Encoding]::new($false)

# The parser itself loads what `using` and `configuration` name, so it must never see either word.
# A plain `using` line is blanked. Elsewhere the g gets a stroke, which the reader takes off again.
function Hide-Keyword([string] $Text) {
    $plain = '(?im)(?<=^[ \t\uFEFF]*)using[ \t]+(namespace|module|assembly)[ \t]+' +
        '(''[^''\r\n]*''|"[^"\r\n]*"|@\{[^{}]{0,500}\}|[\w.\\/:-]+)'
    $Text = [regex]::Replace($Text, $plain, { param($found) ' ' * $found.Length })
    $Text = $Text -creplace '(?<=[uU]..[nN])g|g(?=[uU][rR][aA][tT])', [char]0x1E5
    $Text -creplace '(?<=[uU]..[nN])G|G(?=[uU][rR][aA][tT])', [char]0x1E4
}

$properties = @{
    AssignmentStatementAst        = 'Operator'
    AttributeAst                  = 'TypeName'
    BinaryExpressionAst           = 'Operator'
    CommandAst                    = 'InvocationOperator'
    CommandParameterAst           = 'ParameterName'
    ConstantExpressionAst         = 'Value'
    ExpandableStringExpressionAst = 'Value'
    FileRedirectionAst            = 'FromStream'
    FunctionDefinitionAst         = 'Name'
    InvokeMemberExpressionAst     = 'Static'
    MemberExpressionAst           = 'Static'
    NamedBlockAst                 = 'BlockKind'
    PipelineAst                   = 'Background'
    PipelineChainAst              = 'Operator'
    StringConstantExpressionAst   = 'Value'
    SwitchStatementAst            = 'Flags'
    TypeConstraintAst             = 'TypeName'
    TypeExpressionAst             = 'TypeName'
    UnaryExpressionAst            = 'TokenKind'
    VariableExpressionAst         = 'VariablePath'
}
$runsText = '^(iex|Invoke-Expression|(.*[\\/])?(pwsh|powershell)(\.exe)?)$'
$everything = [Func[Management.Automation.Language.Ast, bool]] { $true }

# The argument that a command runs as code, if it has one.
function Get-Code([Management.Automation.Language.CommandAst] $Command) {
    $last = $Command.CommandElements[-1]
    if ($Command.GetCommandName() -in 'iex', 'Invoke-Expression') { return $last }
    $flag = $Command.CommandElements[-2]
    if ($flag.ParameterName -match '^c(om\w*)?$' -and $last -is [Management.Automation.Language.StringConstantExpressionAst]) { $last }
}

# Adds the nodes of $Text to $Rows, or gives its first error. A string that is run as code gets
# the tree of its value as a child.
function Add-Tree([string] $Text, [Collections.ArrayList] $Rows, [int] $Parent, [int] $Depth) {
    $problems = $null
    $root = [Management.Automation.Language.Parser]::ParseInput((Hide-Keyword $Text), [ref] $null, [ref] $problems)
    foreach ($problem in $problems) {
        # The type may come from a `using` line.
        if ($problem.ErrorId -notmatch 'TypeNotFound') { return $problem }
    }
    $numbers = @{}
    $code = @{}
    foreach ($node in $root.FindAll($everything, $true)) {
        $kind = $node.GetType().Name
        $property = $properties[$kind]
        $detail = ''
        if ($property) {
            $detail = [string] $node.$property
        } elseif ($kind -eq 'ForStatementAst') {
            $detail = '' + [int][bool] $node.Initializer + [int][bool] $node.Condition + [int][bool] $node.Iterator
        }
        # The search skips some nodes, such as that between a method and its body.
        $holder = $node.Parent
        while ($holder -and $null -eq $numbers[$holder]) { $holder = $holder.Parent }
        $above = $Parent
        if ($holder) { $above = $numbers[$holder] }
        $extent = $node.Extent
        $encoded = [Convert]::ToBase64String($utf8.GetBytes($detail))
        $numbers[$node] = $Rows.Add("[`"$kind`",$($extent.StartOffset),$($extent.EndOffset),$above,`"$encoded`"]")
        if ($kind -eq 'CommandAst') {
            if ($Depth -lt 3 -and $node.CommandElements.Count -gt 1 -and $node.GetCommandName() -match $runsText) {
                foreach ($argument in Get-Code $node) { $code[$argument] = $true }
            }
        } elseif ($code[$node] -and $property -eq 'Value') {
            $null = Add-Tree $detail $Rows $numbers[$node] ($Depth + 1)
        }
    }
}

$answers = foreach ($found in [regex]::Matches([IO.File]::ReadAllText('request.json'), '"([^"]*)"')) {
    $text = $utf8.GetString([Convert]::FromBase64String($found.Groups[1].Value))
    $rows = [Collections.ArrayList]::new()
    $problem = Add-Tree $text $rows -1 0
    if ($problem) {
        $message = [Convert]::ToBase64String($utf8.GetBytes($problem.Message))
        "{`"error`":[$($problem.Extent.StartOffset),`"$message`"]}"
    } else {
        "{`"nodes`":[$($rows -join ',')]}"
    }
}
[IO.File]::WriteAllText('answer.json', "[$($answers -join ',')]")
