-- Loads chunks of one name, whose functions take each other's addresses.

local compile = rawget(_G, "loadstring") or load
local body = "(n) local s, stop = 0, os.clock() + 0.04 while os.clock() < stop do "
  .. "for k = 1, n do s = s + k % 7 end end return s + one end "

local function run(definition, name, seconds)
  local stop = os.clock() + seconds
  while os.clock() < stop do
    compile("local one, rules = 1, {} " .. definition .. name .. body
      .. "return " .. name .. "(50000) + 1", "=rule")()
    collectgarbage()
  end
end

run("local function ", "light", 0.1)
run("local function ", "heavy", 0.7)
run("function ", "rules.field", 0.15)
run("function ", "global", 0.15)
