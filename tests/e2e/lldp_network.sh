#!/usr/bin/env bash
# Wires a host to a switch, each with a real lldpd, and runs a command once the host has heard.
# Takes a folder, the switch's name, lldpd's flags for the switch, and the command. Run it in new
# mount and process namespaces, so that all of it ends with it.
set -euo pipefail
folder=$1 switch=$2 flags=$3
shift 3

# lldpd wants a user of its own, and folders under /run.
mount -t tmpfs none /run
for file in passwd group; do
  grep -v '^_lldpd:' "/etc/$file" >"$folder/$file"
  mount --bind "$folder/$file" "/etc/$file"
done
echo '_lldpd:x:65533:65533::/run/lldpd:/bin/false' >>/etc/passwd
echo '_lldpd:x:65533:' >>/etc/group

ip netns add host
ip netns add switch
ip -n host link add eth0 type veth peer name port1 netns switch
ip -n host link set eth0 up
ip -n switch link set port1 up
printf 'configure system hostname "%s"\nconfigure lldp tx-interval 1\n' "$switch" >"$folder/switch.conf"
lldpcli=$(command -v lldpcli)
ip netns exec switch lldpd -d "$flags" -u /run/switch.socket -L "$lldpcli" -O "$folder/switch.conf" &>"$folder/switch.log" &
ip netns exec host lldpd -d -c -u /run/host.socket -L "$lldpcli" &>"$folder/host.log" &

for _ in {1..300}; do
  lldpcli -u /run/host.socket show neighbors 2>/dev/null | grep -q SysName && break
  sleep 0.2
done
"$@" --lldp-socket=/run/host.socket
