#!/usr/bin/env bash
# Starts a throwaway PostgreSQL server on loopback, and runs every test that needs one.
# Given a command, it runs that instead, with the server's URL in SAVEKEEP_TEST_POSTGRES.
source "$(dirname "$0")/lib.sh"
need_packages postgresql-15 openssl python3
bin=/usr/lib/postgresql/15/bin

work=$(mktemp -d)
trap '"$work/pg_ctl" stop --mode immediate 2>/dev/null || true; rm -rf "$work"' EXIT
port=$(python3 -c 'import socket; s = socket.create_server(("127.0.0.1", 0)); print(s.getsockname()[1])')
password=$(openssl rand -hex 12)
echo "$password" >"$work/password"

certificate() {
  openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 1 \
    -subj "/CN=$1" -keyout "$work/$1.key" -out "$work/$1.crt" "${@:2}" 2>/dev/null
}
certificate authority
certificate localhost -CA "$work/authority.crt" -CAkey "$work/authority.key" \
  -addext subjectAltName=DNS:localhost -addext basicConstraints=CA:FALSE

# The server refuses to run as root.
as_owner=()
if [ "$(id -u)" = 0 ]; then
  chown -R postgres "$work"
  as_owner=(runuser -u postgres --)
fi
cat >"$work/pg_ctl" <<SH
#!/bin/sh
cd / && exec ${as_owner[*]} $bin/pg_ctl --silent --pgdata "$work/data" --log "$work/log" "\$@"
SH
chmod +x "$work/pg_ctl"
(cd / && "${as_owner[@]}" "$bin/initdb" --pgdata "$work/data" --no-sync --encoding UTF8 \
  --locale C.UTF-8 --username savekeep --auth scram-sha-256 --pwfile "$work/password" >/dev/null)
cat >>"$work/data/postgresql.conf" <<CONF
listen_addresses = '127.0.0.1'
port = $port
unix_socket_directories = ''
ssl = on
ssl_cert_file = '$work/localhost.crt'
ssl_key_file = '$work/localhost.key'
CONF
"$work/pg_ctl" start || { cat "$work/log"; exit 1; }

export SAVEKEEP_TEST_POSTGRES="postgres://savekeep:$password@127.0.0.1:$port/postgres"
export SAVEKEEP_TEST_POSTGRES_ROOT="$work/authority.crt" SAVEKEEP_TEST_PG_CTL="$work/pg_ctl"
if [ $# -gt 0 ]; then
  "$@"
  exit
fi

# Naming the whole workspace reuses the build of `cargo test`. Only tests that need a server match.
tests() { cargo test -q --locked --workspace --test it -- "$@"; }
outage=stopping_the_server_mid_save
tests --ignored --skip "$outage" outages:: runtimes:: security:: sharing:: postgres::
tests --ignored "$outage"
# With a server, the matrix of backends and codecs includes it.
"$(test_program tests)" --quiet
"${CARGO_TARGET_DIR:-target}/debug/examples/game_server" "$SAVEKEEP_TEST_POSTGRES"
