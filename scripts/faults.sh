#!/usr/bin/env bash
# Real faults on real file systems, for the folder and SQLite storages. Needs root.
source "$(dirname "$0")/lib.sh"

if [ $# -eq 0 ]; then
  need_packages strace e2fsprogs exfat-fuse exfatprogs
  cargo test --quiet --locked --workspace --no-run
  # Each backend gets a namespace of its own, so that no mount outlives the script.
  printf '%s\n' fs sqlite | xargs -n 1 -P 2 unshare --mount --propagation private scripts/faults.sh
  exit
fi

backend=$1
work=$(mktemp -d)
disk=$work/disk after=$work/after exfat_device=
clean_up() {
  umount --quiet --recursive --lazy "$work" || true
  [ -z "$exfat_device" ] || losetup --detach "$exfat_device"
  rmdir "$work"
}
trap clean_up EXIT
mount -t tmpfs -o mode=755 tmpfs "$work"
mkdir "$disk" "$after"
# A copy that another user can run too. tests/src/bin/counter.rs lists its commands.
counter=$work/counter
cp "${CARGO_TARGET_DIR:-target}/debug/counter" "$counter"

fail() { echo "FAILED: $pair: $*" >&2; exit 1; }
expect() { [ "$2" = "$1" ] || fail "expected '$1', got '$2'"; }
play() { "$counter" "$pair" "$1/saves" "${@:2}"; }
last() { play "$@" | tail -n 1; }
repeat() { for ((i = 0; i < $1; i++)); do echo "$2"; done; }
no_litter() { expect "" "$(find "$1" -name '*.tmp')"; }

# With these options ext4 writes nothing that it was not told to sync.
mount_ext4() { mount -o loop,commit=300,noauto_da_alloc "$1" "$2"; }

# check_survivor FOLDER LEAST MOST: a count in that range loads, and the next save works.
check_survivor() {
  local answers loaded count notices saved
  answers=$(play "$1" load save) || fail "$point: no load"
  { read -r loaded count _ notices _ && read -r saved; } <<<"$answers"
  [ "$loaded" = loaded ] && [ "$count" -ge "$2" ] && [ "$count" -le "$3" ] ||
    fail "$point: $loaded $count, not $2 to $3"
  # A first save may leave its revision without a head, which the game is told.
  [ "$notices" = 0 ] || [ "$count" = 0 ] || fail "$point: the load had to recover"
  expect "saved $((count + 1))" "$saved"
  no_litter "$1"
}

# check_both LEAST MOST: with a power cut and without. A copy of a mounted image is the disk as a
# power cut would leave it.
check_both() {
  cp "$work/disk.img" "$work/after.img"
  mount_ext4 "$work/after.img" "$after"
  check_survivor "$after" "$@"
  check_survivor "$disk" "$@"
  umount "$after" "$disk"
}

# Calls that only manage memory, threads or signals leave the disk as their neighbours do.
TRACED='%file,%desc'

# stop_at_each_call SAVES COMMAND: after that many saves, kills or fails one more at each call.
stop_at_each_call() {
  local saves=$1 command=$2 call number error least most points=0
  rm -f "$work/start.img"
  mkfs.ext4 -q -b 1024 -E lazy_itable_init=0,lazy_journal_init=0 "$work/start.img" 4M >/dev/null
  mount_ext4 "$work/start.img" "$disk"
  play "$disk" load $(repeat "$saves" save) >/dev/null
  umount "$disk"

  traced() {
    cp "$work/start.img" "$work/disk.img"
    mount_ext4 "$work/disk.img" "$disk"
    strace -f -qq -o "$work/trace" -e "trace=$TRACED" "$@" \
      "$counter" "$pair" "$disk/saves" load "$command" >"$work/said"
  }
  traced
  umount "$disk"
  # Each call after the load, as strace counts it: the nth of its name in its thread.
  awk '$2 ~ /^[a-z0-9_]+\(/ { split($2, name, "("); nth = ++seen[$1, name[1]]
         if (loaded && name[1] != "mmap") print name[1], nth }
       /write\(1, "loaded/ { loaded = 1 }' "$work/trace" | sort -u >"$work/calls"

  while read -r call number; do
    point="$command after $saves saves, killed at $call number $number"
    if (traced -e "inject=$call:signal=KILL:when=$number"; exit) 2>/dev/null; then
      fail "$point: it was not killed"
    fi
    least=$saves
    if grep -q '^saved' "$work/said"; then least=$((saves + 1)); fi
    check_both "$least" $((saves + 1))
    points=$((points + 1))
  done <"$work/calls"

  while read -r call number; do
    for error in EIO ENOSPC; do
      point="$command after $saves saves, $error at $call number $number"
      traced -e "inject=$call:error=$error:when=$number"
      case $(tail -n 1 "$work/said") in
        saved*) least=$((saves + 1)) most=$((saves + 1)) ;;
        "failed Uncertain"*) least=$saves most=$((saves + 1)) ;;
        "failed Io"* | "failed DiskFull"*) least=$saves most=$saves ;;
        *) fail "$point: $(cat "$work/said")" ;;
      esac
      check_both "$least" "$most"
    done
  done < <(grep -E '^(pwrite64|f(data)?sync|rename|ftruncate)' "$work/calls")
  [ "$points" -ge 10 ] || fail "only $points system calls were found"

  point="$command after $saves saves, power cut once it was acknowledged"
  traced
  check_both $((saves + 1)) $((saves + 1))
  echo "ok: $pair: $command after $saves saves, stopped at each of $points system calls"
}

fingerprint() { find "$1/saves" -type f -size +0 ! -name lock ! -name '*-shm' -exec sha256sum {} + | sort; }

full_disk() {
  local attempts=300 before command answers answer count game output
  for command in save record; do
    mount -t tmpfs -o size=2m tmpfs "$disk"
    play "$disk" load $(repeat 20 save) >/dev/null
    before=$(fingerprint "$disk")
    cat /dev/zero >"$disk/filler" 2>/dev/null || true
    if [ $command = save ]; then
      expect 10 "$(play "$disk" load $(repeat 10 save) | grep -c '^failed DiskFull')"
      expect "$before" "$(fingerprint "$disk")"
      expect "loaded 20 with 0 notices" "$(play "$disk" load)"
    fi
    # One run of the game, from a full disk to room again. Events fill the head's last block first.
    coproc GAME { play "$disk" load $(repeat $attempts $command) wait $command; }
    game=$GAME_PID
    exec {output}<&"${GAME[0]}"
    answers=$(head -n $((attempts + 1)) <&"$output")
    expect "failed DiskFull" "$(tail -n 1 <<<"$answers" | cut -d: -f1)"
    count=$((20 + $(grep -c '^saved' <<<"$answers" || true)))
    expect "loaded $count with 0 notices" "$(play "$disk" load)"
    no_litter "$disk"
    rm "$disk/filler"
    echo >&"${GAME[1]}"
    read -r answer <&"$output"
    exec {output}<&-
    wait "$game"
    expect "saved $((count + 1))" "$answer"
    expect "loaded $((count + 1)) with 0 notices" "$(play "$disk" load)"
    umount "$disk"
  done
  echo "ok: $pair: full disk"
}

read_only() {
  local before runner answers
  mount -t tmpfs -o mode=755 tmpfs "$disk"
  play "$disk" load save save save >/dev/null
  before=$(fingerprint "$disk")
  # First as a user who may not write there, then on a disk that nobody can write.
  for runner in "setpriv --reuid=65534 --regid=65534 --clear-groups" ""; do
    answers=$($runner "$counter" "$pair" "$disk/saves" load save)
    expect "loaded 3 with 0 notices" "$(head -n 1 <<<"$answers")"
    grep -q "^failed Io: .*$disk/saves" <<<"$answers" || fail "unclear: $answers"
    answers=$($runner "$counter" "$pair" "$disk/new" load save)
    grep -q "^failed Io: .*$disk/new" <<<"$answers" || fail "unclear: $answers"
    expect "$before" "$(fingerprint "$disk")"
    mount -o remount,ro "$disk"
  done
  umount "$disk"
  echo "ok: $pair: read-only folder"
}

exfat() {
  rm -f "$work/disk.img"
  truncate -s 16M "$work/disk.img"
  mkfs.exfat "$work/disk.img" >/dev/null
  exfat_device=$(losetup --find --show "$work/disk.img")
  mount_exfat() { mount.exfat-fuse "$exfat_device" "$disk" >/dev/null 2>&1; }
  mount_exfat
  expect "saved 30" "$(last "$disk" load $(repeat 20 save) $(repeat 10 record))"
  for _ in 1 2 3 4; do play "$disk" $(repeat 10 add) >/dev/null & done
  wait
  if [ -e "$disk/saves/main.sav" ]; then
    # Names ignore case here, so this is still the slot's file.
    mv "$disk/saves/main.sav" "$disk/saves/moved"
    mv "$disk/saves/moved" "$disk/saves/Main.SAV"
  fi
  umount "$disk"
  mount_exfat
  point=exFAT
  check_survivor "$disk" 70 70
  umount "$disk"
  losetup --detach "$exfat_device"
  exfat_device=
  echo "ok: $pair: exFAT"
}

# The storages do not know the codecs, so each codec takes a share of the runs.
pair=$backend+binary
stop_at_each_call 0 save
stop_at_each_call 7 record
exfat
full_disk
pair=$backend+json
stop_at_each_call 7 save
read_only
