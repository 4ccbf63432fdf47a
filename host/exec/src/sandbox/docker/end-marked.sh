#!/bin/sh
# Ends every process whose environment holds $1, and any process group that it leads.

signal_marked() {
    found=false
    for folder in /proc/[0-9]*; do
        case $(cat "$folder/environ" 2>/dev/null) in *"$1"*)
            found=true
            kill "-$2" "-${folder#/proc/}" "${folder#/proc/}" 2>/dev/null
            ;;
        esac
    done
    $found
}

signal_marked "$1" TERM || exit 0
for _ in 1 2 3 4 5; do
    sleep 0.2
    signal_marked "$1" KILL || exit 0
done
exit 1
