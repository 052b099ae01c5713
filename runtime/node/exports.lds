{
  global: fdopen; fopen64; open64; setvbuf;
  local: *;
};
