#!/bin/sh
# Stands in for gem5 and its guest. FAULT chooses what goes wrong. Event 0x08 is advertised, 0x42
# counts without being advertised, 0x1e is refused, and 0x43 keeps its group from running.
out=$2
console() { printf '%s\r\n' "$1" >>"$out/system.terminal"; }
reply() {
    echo "{\"Ok\":$1}" >"$out/reply.json"
    echo "pmuscope: paused"
    read -r _ || exit 0
    request=$(cat "$out/readfile")
}
dump() {
    total=$((total + $1))
    printf '%s\n' '---------- Begin Simulation Statistics' "simInsts $total # (Count)" \
        "l1d.misses $1 # (Count)" '---------- End Simulation Statistics' >&3
}
panic() {
    console "[    0.1] Kernel panic - not syncing: $1"
    exec sleep 600
}

echo "gem5 version 1.2.3"
echo "$6" >>"$CALLS"
case $6:$FAULT in
boot:panic) panic "No working init found." ;;
boot:hang) exec sleep 600 ;;
boot:wrapped) sleep 600 & echo $! >wrapped.pid && wait ;;
boot:fatal) printf 'src/sim.cc:1: fatal: no memory\nbacktrace\n' >&2 && exit 1 ;;
boot:*) echo "pmuscope: paused" && exit 0 ;;
esac

exec 3>"$out/stats.txt"
total=0
reply "{\"version\":\"$VERSION\"}"
reply '{"machine":{},"perf":{},"named_events":{"inst_retired":8},"cycles":null}'
while :; do
    events=$(echo "$request" | sed 's/.*"events":\[\([0-9,]*\)\].*/\1/')
    each() { echo "$events" | sed "$1"; }
    case $request in
    *Screen*'"events":[30'*) reply '{"Refused":{"event":30,"reason":"EINVAL"}}' ;;
    *Screen*67]*) reply '"Unscheduled"' ;;
    *Screen*) reply "{\"Counts\":[$(each 's/66/x/; s/[0-9][0-9]*/0/g; s/x/1/')]}" ;;
    *"\"workload\":\"$FAULT\""*) panic "Attempted to kill init!" ;;
    *)
        case $request in *'"dump_statistics":true'*) dump 25 && dump 15 ;; esac
        window() { echo "{\"counts\":[$(each "s/[0-9][0-9]*/$1/g")],\"nanoseconds\":$1,\"interrupted\":false}"; }
        reply "{\"Windows\":[$(window 207),$(window 107)]}"
        ;;
    esac
done
