-- On the site, link the estimators and main functions to their entries in the reference,
-- and lead each link to a plain module to the page that tools/prepare_site.py writes for it.
if not quarto.doc.is_format("html") then return {} end

local entries = {}
for name in ([[AutoAECOCClassifier AECOCClassifier AECOCClassifierCV KernelAECOCClassifier AnnealedAECOCClassifier
  AnnealedLinearClassifier AnnealedPrototypeClassifier ECOCClassifier
  MinimumCostClassifier]]):gmatch("%S+") do
  entries[name] = name:lower() .. ".html"
end
for page, names in pairs({
  codes = "make_code code_report decode",
  tables = "TableEncoder read_table save_model load_model",
  distributed = "fit_dask predict_dask",
  export = "to_onnx",
  datasets = "load_dataset",
}) do
  for name in names:gmatch("%S+") do
    entries[name] = page .. ".html#" .. name:lower()
  end
end

local function leave_alone(element) return element, false end

local function link_to_source_page(link)
  local module, anchor = link.target:match("^[./]+(aecoc_nb/[%w_/]+)%.py(.*)$")
  if module then
    link.target = "/source/" .. module:gsub("/", "-") .. ".html" .. anchor
  end
  return link, false
end

return {{
  traverse = "topdown",
  Link = link_to_source_page,
  Header = leave_alone,
  Code = function(code)
    if entries[code.text] then
      return pandoc.Link(code, "/reference/" .. entries[code.text]), false
    end
  end,
}}
