-- Spends CPU time in known shares, and prints what each part really took:
-- "total NAME SECONDS" or "self NAME SECONDS".  Argument: seconds in all.

local seconds = tonumber(arg[1])

local function plain(turns)
  local x = 1
  for _ = 1, turns do
    x = (x * 31 + 7) & 0xffffff
  end
  return x
end

local function in_coroutine(turns)
  while true do
    local x = 1
    for _ = 1, turns do
      x = (x * 17 + 3) & 0xffffff
    end
    coroutine.yield(x)
  end
end

local function slow_compare(a, b)
  local x = 1
  for _ = 1, 400 do
    x = (x * 13 + 1) & 0xffffff
  end
  return a < b + x * 0
end

local function shuffled(count)
  local numbers = {}
  for i = 1, count do numbers[i] = i * 7919 % 10007 end
  return numbers
end

local few, many = shuffled(200), shuffled(6000)
local function sort_slowly() table.sort({table.unpack(few)}, slow_compare) end
local function sort_in_c() table.sort({table.unpack(many)}) end

local random = assert(io.open("/dev/urandom", "rb"))
local function system_calls()
  for _ = 1, 8 do random:read(65536) end
end

local resume = coroutine.wrap(in_coroutine)
local parts = {
  {total = "plain", self = "plain", share = 0.3, run = plain},
  {total = "in_coroutine", self = "in_coroutine", share = 0.2, run = resume},
  {total = "sort_slowly", self = "slow_compare", share = 0.2, run = sort_slowly},
  {total = "sort_in_c", self = "table.sort", share = 0.1, run = sort_in_c},
  {total = "system_calls", self = "file:read", share = 0.2, run = system_calls},
}

local rounds = 5
for round = 1, rounds do
  for _, part in ipairs(parts) do
    local start = os.clock() - (part.spent or 0)
    repeat
      part.run(200000)
      part.spent = os.clock() - start
    until part.spent >= seconds * part.share * round / rounds
  end
end
for _, part in ipairs(parts) do
  print("total", part.total, part.spent)
  print("self", part.self, part.spent)
end
