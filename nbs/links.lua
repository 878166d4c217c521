-- Link the estimators and main functions to their entries in the reference.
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

return {{
  traverse = "topdown",
  Link = leave_alone,
  Header = leave_alone,
  Code = function(code)
    if entries[code.text] then
      return pandoc.Link(code, "/reference/" .. entries[code.text]), false
    end
  end,
}}
