#!/usr/bin/env bash
# check.sh PACKAGE: records real services, as root over workers that are not, and
# checks the share of their CPU time that is in samples.
set -euo pipefail
tickwell=$(realpath "$1")/bin/tickwell
here=$(realpath "$(dirname "$0")")
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT
chmod 755 "$work"
cp "$here"/*.py "$work"
cd "$work"

port=$(/usr/bin/python3 -c '
import socket
print(socket.create_server(("127.0.0.1", 0)).getsockname()[1])')
sed "s/@PORT@/$port/" "$here/nginx.conf" >nginx.conf
seq 5000 >index.html
for i in {1..6}; do
  echo "#include <regex>
bool Matches$i(const char* text) { return std::regex_match(text, std::regex(\"a+\")); }" >"unit$i.cc"
done

record() { exec "$tickwell" record --engine "$engine" -o profile.tw -- "$@" >log 2>&1; }

serve() {
  record "$@" &
  sleep 1
  wrk -t1 -c4 -d4s -H 'Accept-Encoding: gzip' "http://127.0.0.1:$port/" >load
  kill -TERM $!
  wait $!
  if grep Non-2xx load; then return 1; fi
}

# judge NAME FUNCTION: the function is one that the service's workers run.
failed=0
judge() {
  local sampled unnamed least=90
  if [[ $engine == timer ]]; then least=80; fi
  read -r sampled unnamed < <("$tickwell" report profile.tw --json | jq -r '
    def counter($name): [.counters[] | select(.name == $name).value] | add // 0;
    [100 - 100 * counter("unsampled_cpu_ns") / .cpu_time_ns,
     100 * counter("unsampled_elsewhere_ns") / .cpu_time_ns] | map(floor) | @tsv')
  echo "$1, $engine: $sampled% in samples (at least $least), $unnamed% in no named process (at most 1)"
  "$tickwell" convert profile.tw -o profile.folded 2>/dev/null
  if ((sampled < least || unnamed > 1)) || ! grep -q "$2" profile.folded; then
    echo "FAILED" && cat log
    failed=1
  fi
}

for engine in perf timer; do
  serve nginx -p "$work" -c nginx.conf
  judge nginx deflate
  serve gunicorn -u nobody -w 2 -b "127.0.0.1:$port" application
  judge gunicorn application
  (record /usr/bin/python3 pools.py)
  judge Pool genexpr
  (record make -B -j2 unit{1..6}.o)
  judge make c_parse_file
done
exit "$failed"
