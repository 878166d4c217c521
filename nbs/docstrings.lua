-- In code on a page, cut each docstring to its summary. The reference has the rest.
function CodeBlock(block)
  block.text = block.text:gsub('"""(.-)"""', function(text)
    if text:find("\n%s*Parameters\n%s*%-%-%-") then
      return '"' .. text:match("[^\n]*") .. '"'
    end
  end)
  return block
end
