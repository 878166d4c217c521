#!/usr/bin/env bash
# Unless `quarto` already runs, fetch it from conda-forge, and add that command to the active Python
# environment. This needs no root, unlike nbdev's own installer.
# The files go in .tools/. Checkouts can share that folder: set AECOC_TOOLS to its absolute path.
set -euo pipefail
quarto --version >/dev/null 2>&1 && exit

conda=$(command -v micromamba || command -v mamba || command -v conda) || {
  echo "The README and the site need Quarto. Do one of these, and try again:
  - install micromamba, mamba or conda, and Quarto is fetched for you; or
  - install Quarto 1.9 (quarto.org), and for the site also Node.js with npm (nodejs.org)." >&2
  exit 1
}
prefix=${AECOC_TOOLS:-$(cd "$(dirname "$0")/.." && pwd)/.tools}/conda
[ -x "$prefix/bin/quarto" ] ||
  "$conda" create -q -y -p "$prefix" --override-channels -c conda-forge 'quarto=1.9' nodejs

# conda's Quarto finds its own parts through the variables that activating the environment sets.
scripts=$(python -c 'import sysconfig; print(sysconfig.get_path("scripts"))')
cat >"$scripts/quarto" <<END
#!/usr/bin/env bash
export CONDA_PREFIX="$prefix" PATH="\$PATH:$prefix/bin"
for script in "$prefix"/etc/conda/activate.d/*.sh; do . "\$script"; done
exec "$prefix/bin/quarto" "\$@"
END
chmod +x "$scripts/quarto"
command -v node >/dev/null || ln -sf "$prefix/bin/node" "$scripts/node"  # for tools/check_site.py
