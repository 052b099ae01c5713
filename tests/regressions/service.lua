-- About a second of mixed work, always the same. With the argument "slower",
-- render() does so much more that the whole takes about a tenth longer.
local render_steps = arg[1] == "slower" and 30400 or 20000

local function parse(text)
  local words = {}
  for word in text:gmatch("%w+") do words[#words + 1] = word end
  return words
end

local function index(words)
  local counts = {}
  for _ = 1, 8 do
    for _, word in ipairs(words) do counts[word] = (counts[word] or 0) + 1 end
  end
  return counts
end

local function score(seed)
  for step = 1, 20000 do seed = (seed * 31 + step) % 1000003 end
  return seed
end

local function render(seed)
  for step = 1, render_steps do seed = (seed * 17 + step) % 999983 end
  return seed
end

local function handle(text, request)
  index(parse(text))
  return render(score(request)) + 1
end

local words = {}
for number = 1, 1000 do words[number] = "word" .. number * 7919 % 613 end
local text = table.concat(words, " ")
for request = 1, 950 do handle(text, request) end
