-- Spends its thread's time as 5:3:2.  Argument: seconds in all.

local clock = rawget(_G, "thread_clock") or os.clock

local function burn(seconds)
  local stop, x = clock() + seconds, 1
  repeat
    for _ = 1, 10000 do x = x * 3 % 7 + 1 end
  until clock() >= stop
  return x
end

local function half() return burn(0.0155) + 1 end
local function third() return burn(0.0093) + 1 end
local function fifth() return burn(0.0062) + 1 end

local resume = coroutine.wrap(function()
  while true do coroutine.yield(third()) end
end)

print("ready")
io.flush()
while clock() < tonumber(arg and arg[1] or 100) do
  half()
  resume()
  fifth()
end
