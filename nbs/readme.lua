-- For nbdev-readme: make the links and pictures of index.ipynb work at the root of the repository.
if quarto.doc.is_format("html") then return {} end

function Link(link)
  if link.target:match("^downloads/") then
    return link.content .. pandoc.Inlines(" from the site")
  elseif not link.target:match("^#") and not link.target:match("^%a+:") then
    link.target = "nbs/" .. link.target
    return link
  end
end

-- Markdown has no attributes, so a figure's description becomes its alt text.
function Image(image)
  return pandoc.Image(image.attributes["fig-alt"] or image.caption, image.src)
end

-- Quarto shows a page's description only in HTML.
function Pandoc(document)
  document.blocks:insert(1, pandoc.BlockQuote(pandoc.Para(document.meta.description)))
  return document
end
