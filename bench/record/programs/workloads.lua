-- Each function does some tens of milliseconds of one kind of work.

local workloads = {}

local function fib(n)
  if n < 2 then return n end
  return fib(n - 1) + fib(n - 2)
end

function workloads.calls() return fib(28) end

local function tree(depth)
  if depth == 0 then return {} end
  return {tree(depth - 1), tree(depth - 1)}
end

function workloads.allocation()
  for _ = 1, 16 do tree(12) end
end

local source

-- Debian installs this linter for Lua 5.1 only, but it runs on 5.4.
function workloads.luacheck()
  if not source then
    package.path = package.path .. ";/usr/share/lua/5.1/?.lua;/usr/share/lua/5.1/?/init.lua"
    source = assert(io.open(package.searchpath("luacheck.parser", package.path))):read("a")
  end
  return require("luacheck").check_strings({source})
end

return workloads
