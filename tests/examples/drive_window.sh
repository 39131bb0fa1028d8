#!/bin/sh
# Runs a command that opens a window, then resizes, drags, zooms in and presses Esc.
set -eu

timeout 120 "$@" &
program=$!
window=$(timeout 60 xdotool search --sync --onlyvisible --name '^dynmesh ')
xdotool windowfocus --sync "$window" windowsize --sync "$window" 400 300
xdotool mousemove --window "$window" 200 150 sleep 2
xdotool mousedown 1 mousemove_relative 30 0 mouseup 1 click --repeat 30 --delay 20 4 sleep 2
xdotool key Escape
wait "$program"
