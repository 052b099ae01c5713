local function busy()
  local sum = 1
  for turn = 1, 3000000 do
    sum = (sum * 31 + turn) % 1000003
  end
  return sum
end
return busy
