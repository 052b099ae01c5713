-- known_shares.lua SECONDS: spends about that long in six functions, and prints
-- each one's name and CPU seconds.
-- luacheck: std luajit

local ffi = require "ffi"
ffi.cdef "void *memchr(const void *, int, size_t);"

local function compiled()
  local x = 1
  for i = 1, 1e5 do x = (x * 31 + i) % 1000003 end
  return x
end

local function fib(n)
  if n < 2 then return n end
  return fib(n - 1) + fib(n - 2)
end
jit.off(fib)

local function interpreted()
  return fib(22) + 1
end

local function in_coroutine()
  while true do
    local x = 1
    for i = 1, 1e5 do x = (x * 31 + i) % 1000003 end
    coroutine.yield(x)
  end
end

local function sorting()
  local list = {}
  for i = 1, 3000 do list[i] = i * 7919 % 3001 end
  table.sort(list, function(a, b) return a > b end)
end

local kept = {}
local function allocating()
  for i = 1, 10000 do kept[i] = {i} end
  return #kept
end

local bytes = ffi.new("char[?]", 65536)
local function foreign()
  local found = 0
  for i = 1, 300 do
    if ffi.C.memchr(bytes, 1 + i % 100, 65536) ~= nil then found = found + 1 end
  end
  return found
end

local function spend(name, work, share)
  local start = os.clock()
  while os.clock() - start < share * arg[1] do work() end
  print(name, os.clock() - start)
end
-- Each of its calls is then a frame on the stack.
jit.off(spend)

spend("compiled", compiled, 0.3)
spend("interpreted", interpreted, 0.2)
spend("in_coroutine", coroutine.wrap(in_coroutine), 0.15)
spend("sorting", sorting, 0.15)
spend("allocating", allocating, 0.1)
spend("foreign", foreign, 0.1)
