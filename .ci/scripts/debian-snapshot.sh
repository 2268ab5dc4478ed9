#!/usr/bin/env bash
# Prints the URL of Debian's archive as it was when it had every file that these scripts pin.
set -euo pipefail

# Move this forward when you pin a later file. Pin no two files that Debian never had at the same time.
time=20270102T000000Z

# apt knows the address from version 2.7, also on Ubuntu.
address=${DEBIAN_SNAPSHOT:-$(apt-config dump --format '%v%n' Acquire::Snapshots::URI::Origin::Debian)}
if [[ $address != *@SNAPSHOTID@* ]]; then
  echo "the address of Debian's snapshot archive is unknown: set DEBIAN_SNAPSHOT to its URL, with @SNAPSHOTID@ for the time" >&2
  exit 1
fi
address=${address/@SNAPSHOTID@/$time}
echo "${address%/}"
