-- A small program with recursion, mutual recursion and callbacks from C.

local function fib(n)
  if n < 2 then return n end
  return fib(n - 1) + fib(n - 2)
end

local function compare(a, b)
  return a % 1000 < b % 1000
end

local function sort_numbers()
  local numbers = {}
  for i = 1, 20000 do numbers[i] = i * 7919 % 10007 end
  table.sort(numbers, compare)
  return #numbers
end

local render_node

local function render_children(depth)
  local parts = {}
  for i = 1, 3 do parts[i] = render_node(depth - 1) end
  return (table.concat(parts))
end

function render_node(depth)
  if depth == 0 then return (string.format("<td>%5.2f</td>", math.random())) end
  return "<div>" .. render_children(depth) .. "</div>"
end

local function count_words(text)
  local count = 0
  for _ in text:gmatch("%a+") do count = count + 1 end
  return count
end

local function handle_request()
  local page = render_node(8)
  return fib(25) + sort_numbers() + count_words(page)
end

while os.clock() < 1 do handle_request() end
