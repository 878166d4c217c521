-- Link the estimators and main functions to their entries in the reference.
local public = {}
for name in ([[AECOCClassifier AECOCClassifierCV KernelAECOCClassifier ECOCClassifier
  AnnealedLinearClassifier AnnealedPrototypeClassifier make_code code_report decode
  AnnealedAECOCClassifier MinimumCostClassifier TableEncoder read_table load_model
  fit_dask predict_dask load_dataset]]):gmatch("%S+") do
  public[name] = true
end

local function leave_alone(element) return element, false end

return {{
  traverse = "topdown",
  Link = leave_alone,
  Header = leave_alone,
  Code = function(code)
    if public[code.text] then
      return pandoc.Link(code, "/reference/reference.html#" .. code.text:lower()), false
    end
  end,
}}
