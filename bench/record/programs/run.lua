-- run.lua WORKLOAD TURNS: prints the process's CPU seconds for that many turns.

local work = dofile((arg[0]:gsub("run%.lua$", "workloads.lua")))[arg[1]]
work()
local start = os.clock()
for _ = 1, tonumber(arg[2]) do work() end
print(os.clock() - start)
