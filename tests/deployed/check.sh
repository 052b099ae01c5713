#!/usr/bin/env bash
# check.sh PACKAGE TOOLS: real programs must show their scripts' functions and
# lines. .ci/full-deployed fills TOOLS. It needs root.
set -euo pipefail
tickwell=$1/bin/tickwell
tools=$2
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT
chmod 777 "$work"
cp "$(dirname "$0")"/{busy.lua,busy.py,busy.ts,nginx.conf} "$work"
cd "$work"
failures=0

# expect NAME FILE LINE: in p.tw, that line of `busy` has a tenth of the time.
expect() {
  "$tickwell" report p.tw --lines --top 3 >shown 2>&1
  if grep -E "^ *[1-9][0-9][0-9.]*%.*$2:$3 +busy" shown; then
    echo "pass: $1"
  else
    cat shown
    echo "FAIL: $1"
    failures=$((failures + 1))
  fi
}

# serve COMMAND...: records it until `finish`, and returns once it listens.
serve() {
  rm -f socket
  "$tickwell" record -o p.tw -- "$@" >log 2>&1 &
  recorder=$!
  for _ in {1..100}; do [[ -S socket ]] || sleep 0.1; done
}
finish() {
  kill "-$1" "$recorder"
  wait "$recorder" || true
}
ask() {
  for _ in {1..20}; do curl -sSf --unix-socket socket http://localhost/ >/dev/null; done
}

sed -i "s|WORK|$work|g; s|TOOLS|$tools|g" nginx.conf
LD_LIBRARY_PATH=$(echo "$tools"/debian/usr/lib/*-linux-gnu) serve nginx -p "$work" -c nginx.conf -e log
ask
finish TERM
expect "nginx's Lua module, in a worker that has dropped root" busy.lua 4

serve redis-server --port 0 --unixsocket socket --save ''
redis-cli -s socket -r 20 eval "$(sed 's/^return busy$/return busy() + 0/' busy.lua)" 0 >/dev/null
redis-cli -s socket eval "for _ = 1, 3e5 do redis.call('set', 'key', 1) end" 0 >/dev/null
finish TERM
expect "EVAL in Redis" user_script 4
"$tickwell" convert p.tw -o p.folded
grep -m1 -o 'luaCallFunction;main chunk.*;redis.call;.*;setGenericCommand' p.folded

"$tickwell" record -o p.tw -- "$tools/nvim/bin/nvim" --clean --headless \
  -c "lua local busy = dofile('busy.lua') for _ = 1, 40 do busy() end" -c q
expect "a plug-in in Neovim" busy.lua 4

serve uwsgi --plugin python3 --http-socket socket --wsgi-file busy.py --master --uid nobody --die-on-term
ask
finish TERM
expect "an application under uWSGI" busy.py 10

esbuild busy.ts --bundle --minify --sourcemap --outfile=bundle.js --log-level=warning
"$tickwell" record -o p.tw -- node bundle.js
expect "a minified bundle" busy.ts 6

"$tickwell" record -o p.tw -- "$tools/node_modules/.bin/tsx" busy.ts
expect "a program under tsx" busy.ts 6

((failures == 0))
