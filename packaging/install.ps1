# Installs crumbs.exe under %LOCALAPPDATA%\Programs\crumbtrail, or under CRUMBS_PREFIX, and puts it
# on your PATH. CRUMBS_RELEASE_URL names a mirror of the release's files.

function Install-Crumbtrail([string]$Url, [string]$Folder) {
    $ErrorActionPreference = 'Stop'
    $ProgressPreference = 'SilentlyContinue'
    # Windows on Arm runs this build too.
    $name = 'crumbtrail-x86_64-pc-windows-msvc'
    $work = New-Item -ItemType Directory (Join-Path ([IO.Path]::GetTempPath()) ([Guid]::NewGuid()))
    try {
        foreach ($file in 'SHA256SUMS', "$name.zip") {
            Invoke-WebRequest -UseBasicParsing "$Url/$file" -OutFile (Join-Path $work $file)
        }
        $archive = Join-Path $work "$name.zip"
        $hash = (Get-FileHash -LiteralPath $archive -Algorithm SHA256).Hash
        if ((Get-Content -LiteralPath (Join-Path $work 'SHA256SUMS')) -notcontains "$hash  $name.zip") {
            throw "$name.zip does not match its checksum; nothing was installed"
        }
        Expand-Archive -LiteralPath $archive -DestinationPath $work
        $null = New-Item -ItemType Directory -Force $Folder
        $program = Join-Path $Folder 'crumbs.exe'
        # A program that an agent is running can be renamed, but not replaced.
        Get-ChildItem -LiteralPath $Folder -Filter 'crumbs.*.old' | Remove-Item -ErrorAction Ignore
        if (Test-Path -LiteralPath $program) {
            Rename-Item -LiteralPath $program "crumbs.$([Guid]::NewGuid()).old"
        }
        Copy-Item -LiteralPath (Join-Path (Join-Path $work $name) 'crumbs.exe') $program
    } finally {
        Remove-Item -LiteralPath $work -Recurse -Force
    }
    if ($env:OS -eq 'Windows_NT') {
        # Read unexpanded, so that entries such as %USERPROFILE%\bin stay as they are.
        $key = Get-Item 'HKCU:\Environment'
        [string[]]$path = $key.GetValue('Path', '', 'DoNotExpandEnvironmentNames') -split ';' -ne ''
        if ($path -notcontains $Folder) {
            Set-ItemProperty 'HKCU:\Environment' Path (($path + $Folder) -join ';') -Type ExpandString
            # Any change made this way has Windows tell running programs to read the variables again.
            [Environment]::SetEnvironmentVariable('CRUMBS_INSTALLING', $null, 'User')
        }
    }
    Write-Output "Installed crumbs in $Folder. To connect your agents, run in a new terminal: crumbs setup"
}

[string]$url = if ($env:CRUMBS_RELEASE_URL) { $env:CRUMBS_RELEASE_URL } else { '@RELEASE_URL@' }
[string]$prefix = if ($env:CRUMBS_PREFIX) { $env:CRUMBS_PREFIX } else { "$env:LOCALAPPDATA\Programs\crumbtrail" }
Install-Crumbtrail -Url $url -Folder (Join-Path $prefix 'bin')
