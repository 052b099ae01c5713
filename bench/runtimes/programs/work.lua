-- work.lua WORKLOAD: does some milliseconds of work for each line of input.

local ffi = require "ffi"
ffi.cdef "int getpid(void);"

local workloads = {}

local function escapes(x, y)
  local a, b = 0, 0
  for _ = 1, 50 do
    a, b = a * a - b * b + x, 2 * a * b + y
    if a * a + b * b > 4 then return true end
  end
  return false
end

function workloads.compiled()
  local count = 0
  for x = -2, 1, 0.007 do
    for y = -1, 1, 0.007 do
      if escapes(x, y) then count = count + 1 end
    end
  end
  return count
end

local work = workloads[arg[1]]
if arg[1] == "luacheck" then
  local luacheck = require "luacheck"
  local source = assert(io.open(package.searchpath("luacheck.core_utils", package.path))):read("*a")
  work = function()
    return luacheck.check_strings({source})
  end
end

for _ in io.lines() do
  work()
  io.write("turn ", ffi.C.getpid(), "\n")
  io.flush()
end
