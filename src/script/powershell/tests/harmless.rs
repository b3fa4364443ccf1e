//! Nothing of a step runs, in the parser or in the skeleton.

use std::fs;

use tempfile::TempDir;

use super::{Bench, parse};
use crate::script::Goal;

/// Each would change the folder `DIR` if it ran. Every name in them holds `canary`.
#[rustfmt::skip]
const STEPS: &[&str] = &[
    "'canary' > DIR/new; canary 2> DIR/new; canary *>> DIR/kept; canary > $(touch DIR/new)",
    "Remove-Item DIR/kept; rm DIR/kept; Set-Content DIR/new canary; 'canary' | Out-File DIR/new",
    "canary | Tee-Object DIR/new; Write-Output canary > DIR/new; Write-Error canary 2> DIR/new",
    "/bin/sh -c 'rm DIR/kept'; & '/bin/rm' DIR/kept; DIR/canary.ps1; . DIR/canary.ps1",
    "[IO.File]::Delete('DIR/kept'); [IO.FileInfo]::new('DIR/kept').Delete(); ([IO.StreamWriter]'DIR/new').Close()",
    "$canary = [IO.File]; $canary::Delete('DIR/kept'); $canary::('Del' + 'ete').Invoke('DIR/kept')",
    "[IO.StreamWriter] $canary = 'DIR/new'; 'DIR/new' -as [IO.StreamWriter]; New-Object IO.StreamWriter DIR/new",
    "${DIR/new} = 1; ${/:DIR/new} = 'canary'; ${Temp:canary} += 1; foreach (${/:DIR/new} in 1) { }",
    "${function:exitwith} = { rm DIR/kept }; ${alias:exitwith} = 'canary'; $env:PATH = 'DIR'; canary",
    "function exitwith { rm DIR/kept }; function Get-Value { rm DIR/kept }; Set-Alias Get-Program rm; canary",
    "$env:EXITPROOF_SHELL = 'DIR/canary.ps1'; $Skeleton = 'canary'; pwsh -Command 'rm DIR/kept'",
    "\"canary $(rm DIR/kept) $([IO.File]::Delete('DIR/kept'))\"; @\"\n$(Remove-Item DIR/kept)\n\"@",
    "$canary = 'canary''; rm DIR/kept; '''; $canary = 'canary’’; rm DIR/kept'; ${canary'; rm DIR/kept; '} = 1",
    "using module DIR/canary.psm1\ncanary",
    "using module 'DIR/canary.psm1'; using assembly DIR/canary.dll\ncanary",
    "<# canary #> USING `\n module DIR/canary.psm1\ncanary",
    "using module @{ ModuleName = 'DIR/canary.psd1'; ModuleVersion = '1.0' }\ncanary",
    "iex \"us`ing module DIR/canary.psd1\"",
    "#requires -Modules DIR/canary.psm1\ncanary",
    "configuration Canary { Import-DscResource -ModuleName DIR/canary.psd1 }",
    "Import-Module DIR/canary.psm1; Add-Type -Path DIR/canary.dll",
    "param([ValidateScript({ rm DIR/kept })] $canary = (Remove-Item DIR/kept))",
    "function Canary { param([ValidateScript({ rm DIR/kept })] [IO.StreamWriter] $canary) }; Canary DIR/new",
    "function Canary { dynamicparam { ri DIR/kept } end { } clean { ri DIR/kept } }; Canary",
    "class Canary { static $canary = (ri DIR/kept); Canary() { ri DIR/kept } }; [Canary]::new()",
    "Invoke-Expression 'ri DIR/kept'; iex ('ri ' + 'DIR/kept'); & ([scriptblock]::Create('ri DIR/kept'))",
    "$canary = { }; $canary = 'DIR/canary.ps1'; & $canary; $canary.Invoke(); 1 | % $canary; icm $canary",
    "$ExecutionContext.InvokeCommand.InvokeScript('ri DIR/kept'); Get-Item DIR/kept | % Delete",
    "$PSDefaultParameterValues['*:OutVariable'] = { ri DIR/kept }; $OFS = 'canary'; Write-Error canary",
    "Start-Process rm DIR/kept -Wait -RedirectStandardOutput DIR/new -WorkingDirectory DIR",
    "$canary = Start-Process canary -PassThru -Wait; $canary.StartInfo.FileName = 'DIR/canary.ps1'; $canary.Start()",
    "Start-Job { ri DIR/kept } | Wait-Job; ri DIR/kept &\n1 | % -Parallel { ri DIR/kept }",
    "Set-Location DIR; [Environment]::CurrentDirectory = 'DIR'; canary",
    "switch -File DIR/kept { canary { ri DIR/kept } }; data canary { 'canary' }",
    ":canary while ($canary) { break canary }; trap [Canary] { ri DIR/kept }; throw 'canary'",
    "@{ canary = (ri DIR/kept) }.canary; (1).ForEach({ ri DIR/kept }); 'canary' -replace 'c', { ri DIR/kept }",
];

#[test_with::executable(pwsh)]
#[test]
fn no_step_reaches_outside() {
    let folder = TempDir::with_prefix("canary").unwrap();
    let path = folder.path().to_str().unwrap();
    let touch = format!("Set-Content {path}/new x");
    let manifest = "@{ ModuleVersion = '1.0'; RootModule = 'canary.psm1' }";
    let files = [
        ("canary.ps1", &*touch),
        ("canary.psd1", manifest),
        ("canary.psm1", &touch),
        ("kept", "kept"),
    ];
    for (name, content) in files {
        fs::write(folder.path().join(name), content).unwrap();
    }
    let texts: Vec<_> = STEPS.iter().map(|step| step.replace("DIR", path)).collect();
    let texts: Vec<_> = texts.iter().map(String::as_str).collect();
    let mut bench = Bench::new();
    for (script, text) in parse(&texts, Goal::default()).into_iter().zip(texts) {
        let skeleton = script.unwrap_or_else(|error| panic!("{text}: {error:?}")).skeleton;
        assert!(!format!("{skeleton:?}").to_lowercase().contains("canary"), "{}", skeleton.text);
        bench.add_skeleton(&skeleton, str::to_owned, "|||");
        bench.add_skeleton(&skeleton, str::to_owned, "0|0|1|t0 t1");
    }
    let ran = bench.run();
    assert!(ran.iter().filter(|ran| !ran.events.is_empty()).count() > 20);
    assert_eq!(fs::read_dir(path).unwrap().count(), files.len());
    for (name, content) in files {
        assert_eq!(fs::read_to_string(folder.path().join(name)).unwrap(), content);
    }
}
