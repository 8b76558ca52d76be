; Installs for one user, so it needs no administrator. tools/installers/windows.py defines the capitals.
Unicode true
ManifestDPIAware true
RequestExecutionLevel user
SetCompressor /SOLID lzma

!include LogicLib.nsh
!include MUI2.nsh
!include WordFunc.nsh
!include x64.nsh
!include "${FILE_TYPES}"

!define TITLE "GenC Studio"
!define WINDOWED "$INSTDIR\${TITLE}.exe"
!define CLASSES "Software\Classes"
!define LISTING "Software\Microsoft\Windows\CurrentVersion\Uninstall\GenCStudio"

Name "${TITLE}"
OutFile "${INSTALLER}"
InstallDir "$LOCALAPPDATA\Programs\${TITLE}"

!define MUI_ICON "${ICON}"
!define MUI_UNICON "${ICON}"
!define MUI_COMPONENTSPAGE_NODESC
!define MUI_FINISHPAGE_RUN "${WINDOWED}"
!insertmacro MUI_PAGE_COMPONENTS
!insertmacro MUI_PAGE_INSTFILES
!insertmacro MUI_PAGE_FINISH
!insertmacro MUI_UNPAGE_CONFIRM
!insertmacro MUI_UNPAGE_INSTFILES
!insertmacro MUI_LANGUAGE English

; Windows keeps a running program from being written to. Going on would leave half of each version.
!macro WaitUntilClosed PROGRAM
  ${DoWhile} ${FileExists} "${PROGRAM}"
    ClearErrors
    FileOpen $0 "${PROGRAM}" a
    ${IfNot} ${Errors}
      FileClose $0
      ${Break}
    ${EndIf}
    ${If} ${Cmd} `MessageBox MB_RETRYCANCEL "Close ${TITLE} to go on." /SD IDCANCEL IDCANCEL`
      Abort
    ${EndIf}
  ${Loop}
!macroend

!macro RemoveProgram
  !insertmacro WaitUntilClosed "${WINDOWED}"
  !insertmacro WaitUntilClosed "$INSTDIR\genc-studio.exe"
  ${If} ${FileExists} "${WINDOWED}"
    RMDir /r "$INSTDIR\_internal"
  ${EndIf}
  Delete "${WINDOWED}"
  Delete "$INSTDIR\genc-studio.exe"
!macroend

; Studio is offered under Open With, and becomes the default only of its own endings that have none.
!macro Associate ID DESCRIPTION ENDING CLAIMED
  WriteRegStr HKCU "${CLASSES}\GenCStudio.${ID}" "" "${DESCRIPTION}"
  WriteRegStr HKCU "${CLASSES}\GenCStudio.${ID}\DefaultIcon" "" "${WINDOWED},0"
  WriteRegStr HKCU "${CLASSES}\GenCStudio.${ID}\shell\open\command" "" '"${WINDOWED}" "%1"'
  WriteRegStr HKCU "${CLASSES}\${ENDING}\OpenWithProgids" "GenCStudio.${ID}" ""
  !if ${CLAIMED} = 1
    ReadRegStr $0 HKCR "${ENDING}" ""
    ${If} $0 == ""
      WriteRegStr HKCU "${CLASSES}\${ENDING}" "" "GenCStudio.${ID}"
    ${EndIf}
  !endif
!macroend

!macro Dissociate ID DESCRIPTION ENDING CLAIMED
  DeleteRegKey HKCU "${CLASSES}\GenCStudio.${ID}"
  DeleteRegValue HKCU "${CLASSES}\${ENDING}\OpenWithProgids" "GenCStudio.${ID}"
  ReadRegStr $0 HKCU "${CLASSES}\${ENDING}" ""
  ${If} $0 == "GenCStudio.${ID}"
    DeleteRegValue HKCU "${CLASSES}\${ENDING}" ""
  ${EndIf}
!macroend

!macro AnnounceAssociations
  ; SHCNE_ASSOCCHANGED
  System::Call "shell32::SHChangeNotify(i 0x08000000, i 0, p 0, p 0)"
!macroend

; NSIS cuts long strings short, so a PATH that it cannot read and write whole is left alone.
!macro SetPath SUFFIX
  ClearErrors
  ReadRegStr $0 HKCU Environment Path
  StrLen $1 "$0;$INSTDIR;;"
  IntOp $1 $1 + 1
  ${If} ${Errors}
  ${OrIf} $0 == ""
  ${OrIf} $1 >= ${NSIS_MAX_STRLEN}
    !if "${SUFFIX}" != ""
      MessageBox MB_OK "PATH could not be changed safely. Add this folder to it yourself: $INSTDIR" /SD IDOK
    !endif
  ${Else}
    ${WordReplace} ";$0;" ";$INSTDIR;" ";" "+" $0
    StrCpy $0 $0 -1 1
    WriteRegExpandStr HKCU Environment Path "$0${SUFFIX}"
    SendMessage ${HWND_BROADCAST} ${WM_SETTINGCHANGE} 0 "STR:Environment" /TIMEOUT=2000
  ${EndIf}
!macroend

Function .onInit
  ${IfNot} ${RunningX64}
    MessageBox MB_OK "${TITLE} needs 64-bit Windows." /SD IDOK
    Abort
  ${EndIf}
FunctionEnd

Section "${TITLE}"
  SectionIn RO
  !insertmacro RemoveProgram
  SetOutPath "$INSTDIR"
  File /r "${APP}\*"
  WriteUninstaller "$INSTDIR\uninstall.exe"
  CreateShortcut "$SMPROGRAMS\${TITLE}.lnk" "${WINDOWED}"
  WriteRegStr HKCU "${LISTING}" DisplayName "${TITLE}"
  WriteRegStr HKCU "${LISTING}" DisplayVersion "${VERSION}"
  WriteRegStr HKCU "${LISTING}" DisplayIcon "${WINDOWED}"
  WriteRegStr HKCU "${LISTING}" UninstallString '"$INSTDIR\uninstall.exe"'
  WriteRegStr HKCU "${LISTING}" QuietUninstallString '"$INSTDIR\uninstall.exe" /S'
  WriteRegDWORD HKCU "${LISTING}" NoModify 1
  WriteRegDWORD HKCU "${LISTING}" NoRepair 1
SectionEnd

Section "Open protobuf files with it"
  !insertmacro EachType Associate
  !insertmacro AnnounceAssociations
SectionEnd

Section "Put genc-studio on the PATH"
  !insertmacro SetPath ";$INSTDIR"
SectionEnd

; Settings and model weights stay.
Section Uninstall
  !insertmacro RemoveProgram
  Delete "$INSTDIR\LICENSE.txt"
  Delete "$INSTDIR\THIRD-PARTY-NOTICES.txt"
  Delete "$INSTDIR\uninstall.exe"
  RMDir "$INSTDIR"
  Delete "$SMPROGRAMS\${TITLE}.lnk"
  DeleteRegKey HKCU "${LISTING}"
  !insertmacro EachType Dissociate
  !insertmacro AnnounceAssociations
  !insertmacro SetPath ""
SectionEnd
