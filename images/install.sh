#!/bin/sh
# usage: install.sh CHANNEL ARCHIVES COMMAND...
# Pipes an explicit list to a micromamba command. ARCHIVES has one SUBDIR/FILE#SHA256 on each line.
# It uses only the shell's built-in commands, since an image may have no others.
set -euf
channel=$1
archives=$2
shift 2

# The first address that micromamba lists is that of the channel in CONDA_CHANNELS. It has no login.
info=$(CONDA_CHANNELS=$channel micromamba info)
url=${info#*" channels : "}
url=${url%%"
"*}
case $url in
  *://*/*) url=${url%/*} ;;
  *)
    echo "micromamba info gives no address for $channel: use micromamba 2.3 or later" >&2
    exit 1
    ;;
esac
while [ "$url" != "${url#* }" ]; do
  url=${url%% *}%20${url#* }
done

# micromamba fetches a plain URL as it stands, without the user's mirrored_channels and logins. For a URL with a login
# it turns to the channel's settings instead, and uses their addresses and logins. So this login is never sent.
case $url in
  http://* | https://*) url=${url%%://*}://kiln:unused@${url#*://} ;;
esac

{
  echo @EXPLICIT
  for archive in $archives; do
    printf '%s/%s\n' "$url" "$archive"
  done
} | "$@"
