-- Head each page with its notebook's path and the downloads, which tools/finish_site.py puts in place.
local repository = os.getenv("AECOC_REPO_URL") or ""

function Pandoc(page)
  local notebook = pandoc.path.make_relative(quarto.doc.input_file, quarto.project.directory)
  local path = "nbs/" .. notebook:gsub("\\", "/")
  local function download(text, target)
    return pandoc.Link(text, "/downloads/" .. target, "", {download = pandoc.path.filename(target)})
  end
  local line = pandoc.Inlines({
    pandoc.Code(path), " · ",
    download("Download this notebook", path), " · ",
    download("All the source", "aecoc_nb.tar.gz"),
  })
  if repository ~= "" then
    line:extend({pandoc.Str(" · "), pandoc.Link("Repository", repository .. "/blob/main/" .. path)})
  end
  page.blocks:insert(1, pandoc.Div(pandoc.Plain(line), {class = "page-source"}))
  return page
end
