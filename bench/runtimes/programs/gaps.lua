-- For each line of input, works for 40 ms and adds up the gaps in its clock.

local clock_ns, pid
local has_ffi, ffi = pcall(require, "ffi")
if has_ffi then
  ffi.cdef "int getpid(void); double bench_clock_ns(void);"
  local library = ffi.load("bench/runtimes/lua_clock.so")
  clock_ns, pid = function() return library.bench_clock_ns() end, ffi.C.getpid()
else
  clock_ns = assert(package.loadlib("bench/runtimes/lua_clock.so", "bench_lua_clock_ns"))
  pid = assert(io.open("/proc/self/stat")):read("*n")
end

local function step(n) return n % 7 + 1 end

local function spin()
  local start = clock_ns()
  local last, lost, sum = start, 0, 0
  while last - start < 40e6 do
    sum = sum + step(last)
    local now = clock_ns()
    if now - last > 3e3 and now - last < 300e3 then lost = lost + now - last end
    last = now
  end
  return string.format("%.0f %.0f", lost, last - start), sum
end

local function descend(depth)
  if depth == 0 then return (spin()) end
  return (descend(depth - 1))
end

for _ in io.lines() do
  io.write("turn ", pid, " ", descend(20), "\n")
  io.flush()
end
