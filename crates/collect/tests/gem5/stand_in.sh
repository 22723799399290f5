#!/bin/sh
# Stands in for gem5 and its guest. FAULT chooses what goes wrong. Event 0x08 is advertised, 0x42
# counts without being advertised, 0x1e is refused, and 0x43 keeps its group from running.
out=$2
console() { printf '%s\r\n' "$1" >>"$out/system.terminal"; }
reply() {
    # Inside this script the event "0x08" is written x08.
    echo "{\"Ok\":$1}" | sed 's/x\([0-9a-f][0-9a-f]\)\b/"0x\1"/g' >"$out/reply.json"
    echo "pmuscope: paused"
    read -r _ || exit 0
    request=$(sed 's/"0x\([0-9a-f]*\)"/x\1/g' "$out/readfile")
}
dump() {
    total=$((total + $1))
    printf '%s\n' '---------- Begin Simulation Statistics' "simInsts $total # (Count)" \
        "l1d.misses $1 # (Count)" '---------- End Simulation Statistics' >&3
}
# Replies with the events $1 in groups of the request's limit, and the rejections $2.
arranged() {
    limit=$(echo "$request" | sed -n 's/.*"limit":\([0-9]*\).*/\1/p')
    lineups=
    for group in $(echo "$1" | tr , ' ' | xargs -n "${limit:-1}" | tr ' ' ,); do
        positions=$(echo "$group" | awk -F, '{ for (i = 0; i < NF; i++) print i }' | paste -sd,)
        order="{\"members\":[$group],\"positions\":[$positions]}"
        lineups="$lineups,{\"events\":[$group],\"orders\":[$order]}"
    done
    reply "{\"Arranged\":{\"runnable\":[],\"lineups\":[${lineups#,}],\"rejected\":[$2]}}"
}
# The sed script $1 turns the request's events into their counts.
sample() {
    counts=$(echo "$events" | sed "$1")
    echo "{\"order\":0,\"counts\":[$counts],\"gross\":[$counts],\"nanoseconds\":100}"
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
total=0 boast=
reply "{\"version\":\"$VERSION\"}"
[ "$FAULT" = boastful ] && boast=',"never_runs":67'
reply "{\"machine\":{},\"perf\":{},\"named_events\":{\"inst_retired\":8$boast}}"
while :; do
    # The first list of events, as in x08,x42.
    events=$(echo "$request" | sed 's/{"config":\(x[0-9a-f]*\)[^}]*}/\1/g; s/\].*//; s/.*\[//')
    case $request in
    *'"Close"'*) arranged "" "" ;;
    *'"Arrange"'*'"events":[x1e'*) arranged "${events#x1e}" '[x1e,{"Refused":"EINVAL"}]' ;;
    *'"Arrange"'*) arranged "$events" "" ;;
    *'"members":'*x43'],"positions"'*) reply '"Lost"' ;;
    *'"Screen"'*) reply "{\"Screened\":$(sample 's/x42/1/; s/x[0-9a-f]*/0/g')}" ;;
    *"\"workload\":\"$FAULT\""*) panic "Attempted to kill init!" ;;
    *)
        case $request in *'"dump_statistics":true'*) dump 6 && dump 25 && dump 15 ;; esac
        tally='{"windows":2,"nanoseconds":2,"rejected":{},"disturbed":0}'
        reply "{\"Profiled\":[[[$(sample 's/x[0-9a-f]*/100/g'),3]],$tally]}"
        ;;
    esac
done
