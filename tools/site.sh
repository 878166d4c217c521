#!/usr/bin/env bash
# Build the site in _docs/, and check its links, equations and code.
# With AECOC_REPO_URL set, each page also links to its notebook in that repository.
# Quarto and KaTeX come from conda-forge, into .tools/. Without conda, bring quarto and npm.
# Checkouts can share those and a Python environment: set AECOC_TOOLS and AECOC_VENV to their folders.
set -euo pipefail
cd "$(dirname "$0")/.."
tools=${AECOC_TOOLS:-$PWD/.tools}
bin=${AECOC_VENV:-$PWD/.venv}/bin
conda=$(command -v micromamba || command -v mamba || command -v conda || true)
run=()

if command -v quarto >/dev/null && command -v npm >/dev/null; then
  katex=$tools/npm/node_modules/katex/dist
  [ -d "$katex" ] || npm install --silent --prefix "$tools/npm" katex@0.16.9
elif [ -n "$conda" ]; then
  katex=$tools/conda/lib/node_modules/katex/dist
  [ -d "$katex" ] || "$conda" create -q -y -p "$tools/conda" --override-channels -c conda-forge \
    'quarto=1.9' 'katex=0.16.9'
  run=("$conda" run -p "$tools/conda")
else
  echo "The site needs Quarto and KaTeX. Do one of these, then run 'make docs' again:
  - install micromamba, mamba or conda, and both are fetched for you; or
  - install Quarto 1.9 (quarto.org) and Node.js with npm (nodejs.org)." >&2
  exit 1
fi

# The site serves KaTeX itself, so that its maths renders offline.
mkdir -p nbs/katex/fonts
cp "$katex"/katex.min.{js,css} nbs/katex/
cp "$katex"/fonts/*.woff2 nbs/katex/fonts/

rm -rf _proc
${run[@]+"${run[@]}"} "$bin/nbdev-docs"
"$bin/python" tools/finish_site.py _docs
"$bin/python" -m build -qq --sdist --outdir _proc/dist .
mv _proc/dist/*.tar.gz _docs/downloads/aecoc_nb.tar.gz
${run[@]+"${run[@]}"} "$bin/python" tools/check_site.py _docs
echo "The site is in _docs/. To browse it with search: python3 -m http.server -d _docs"
