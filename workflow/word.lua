-- A pandoc filter for the Word file. LibreOffice cannot import a power of a closing bracket alone,
-- which is how pandoc reads (a - b)^2, nor an operator as an exponent, as in t^{\ast}.
function Math(element)
  local text = element.text:gsub("%^{\\ast}", "^{\\text{*}}")
  element.text = text:gsub("(%b())%^", function(bracket)
    if not bracket:find("\\right%)$") then
      return "{" .. bracket .. "}^"
    end
  end)
  return element
end
