#!/bin/sh
# Gives this user the genc-studio command, its launcher, file types and completion, as links to this folder.
set -eu
case ${1-} in
  "" | --remove) ;;
  *) echo "usage: $0 [--remove]" >&2; exit 2 ;;
esac
here=$(dirname "$(readlink -f "$0")")
data=${XDG_DATA_HOME:-$HOME/.local/share}
program=$HOME/.local/bin/genc-studio
launcher=applications/genc-studio.desktop

if [ -e "$program" ] && [ ! -d "$(dirname "$(readlink -f "$program")")/_internal" ]; then
  echo "$program belongs to another installation, such as pip's. Remove that first." >&2
  exit 1
fi

cd "$here/share"
rm -f "$program"
find . -type f | while read -r file; do rm -f "$data/$file"; done

if [ $# = 0 ]; then
  mkdir -p "$(dirname "$program")" "$data/applications"
  ln -s "$here/genc-studio" "$program"
  find . -type f ! -path "./$launcher" | while read -r file; do
    mkdir -p "$(dirname "$data/$file")"
    ln -s "$here/share/$file" "$data/$file"
  done
  # A desktop's PATH may lack ~/.local/bin. Quotes are used only if needed, as xdg-open cannot read them.
  case $program in *[!A-Za-z0-9/._-]*) program="\"$program\"" ;; esac
  { grep -v '^Exec=' "$launcher"; printf 'Exec=%s %%F\n' "$program"; } >"$data/$launcher"
  echo "GenC Studio is registered. Keep $here where it is."
fi

update-mime-database "$data/mime"
if command -v update-desktop-database >/dev/null; then update-desktop-database "$data/applications"; fi
