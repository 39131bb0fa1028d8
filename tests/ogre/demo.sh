#!/bin/sh
# demo.sh OGRE_DEMO checks that the demo's picture moves, and that it explains its failures.
set -eu
demo=$1
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT

# fails_saying TEXT COMMAND...
fails_saying() {
    text=$1
    shift
    status=0
    "$@" 2>"$folder/errors" || status=$?
    cat "$folder/errors"
    [ "$status" = 1 ]
    grep -q "^error: .*$text" "$folder/errors"
}

"$demo" --frames 1 --png "$folder/first.png"
"$demo" --frames 1 --png "$folder/again.png"
"$demo" --frames 5 --png "$folder/later.png"
cmp "$folder/first.png" "$folder/again.png"
if cmp -s "$folder/first.png" "$folder/later.png"; then
    echo "The mesh did not move." >&2
    exit 1
fi

fails_saying 'cannot write' "$demo" --frames 1 --png "$folder/missing/picture.png"
fails_saying 'display' env DISPLAY= "$demo"
