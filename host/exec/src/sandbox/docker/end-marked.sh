# Ends every process whose environment holds $1, and with it its process group.
signal_marked() {
    none=true
    # shellcheck disable=SC2013
    for file in $(grep -lF -- "$1" /proc/[0-9]*/environ 2>/dev/null); do
        none=false
        pid=${file#/proc/}
        pid=${pid%/environ}
        kill "-$2" "-$pid" "$pid" 2>/dev/null
    done
    ! $none
}

signal_marked "$1" TERM || exit 0
for _ in 1 2 3 4 5; do
    sleep 0.2
    signal_marked "$1" KILL || exit 0
done
exit 1
