#!/bin/sh
# Meson reads no variable for a cross file, so this passes kiln's to the next meson on PATH.
cross=${KILN_MESON_CROSS_FILE:-}
unset KILN_MESON_CROSS_FILE
PATH=$(printf '%s\n' "$PATH" | tr : '\n' | grep -vxF "${0%/*}" | paste -s -d : -)
if [ "${1:-}" = setup ] && [ -n "$cross" ]; then
  shift
  set -- setup --cross-file "$cross" "$@"
fi
exec meson "$@"
