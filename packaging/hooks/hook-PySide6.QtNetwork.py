"""PyInstaller's own hook would add whichever OpenSSL it finds. Studio uses QtNetwork for local sockets only."""

from PyInstaller.utils.hooks.qt import add_qt6_dependencies

hiddenimports, binaries, datas = add_qt6_dependencies(__file__)
