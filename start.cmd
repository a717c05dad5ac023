@echo off
rem Installs what is missing, and then opens the window or runs `workbench` with the arguments.
setlocal
rem It is not .venv, because WSL may use the same checkout.
set "venv=%~dp0.venv-windows"
set "check=%~dp0scripts\check_python.py"

if exist "%venv%\Scripts\pip.exe" goto install
for %%p in ("python" "py -3.14" "py -3.13" "py -3.12" "py -3.11") do (
  %%~p "%check%" >nul 2>&1
  if not errorlevel 1 set "python=%%~p" & goto create
)
echo Storage Workbench needs Python 3.11 to 3.14 for x86-64. This installs one: 1>&2
echo   winget install --architecture x64 Python.Python.3.13 1>&2
exit /b 1

:create
%python% -m venv --clear "%venv%"
if errorlevel 1 exit /b 1

:install
(echo "%~dp0"& type "%~dp0pyproject.toml" & type "%~dp0constraints.txt") >"%venv%\wanted"
set "compare=import filecmp, sys; sys.exit(not filecmp.cmp(*sys.argv[1:], shallow=False))"
"%venv%\Scripts\python.exe" -c "%compare%" "%venv%\wanted" "%venv%\installed" >nul 2>&1
if not errorlevel 1 goto run
echo Installing the Python packages into "%venv%" 1>&2
"%venv%\Scripts\python.exe" -m pip install --quiet --constraint "%~dp0constraints.txt" --editable "%~dp0." 1>&2
if errorlevel 1 exit /b 1
copy /y "%venv%\wanted" "%venv%\installed" >nul

:run
"%venv%\Scripts\python.exe" -P -m workbench %*
exit /b %errorlevel%
