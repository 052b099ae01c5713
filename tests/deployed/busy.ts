type Count = number;

function busy(turns: Count): Count {
  let sum = 1;
  for (let turn = 0; turn < turns; turn++) {
    sum = (sum * 31 + turn) % 1000003;
  }
  return sum;
}
for (let round = 0; round < 200; round++) busy(1e6 + round);
