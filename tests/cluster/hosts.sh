# shellcheck shell=bash
# Emulated hosts for scripts that source this file: network namespaces with their own host names,
# joined by a bridge, so that Open MPI sees several nodes and uses TCP. The file system is shared.
#
# Sourcing re-executes the script in private namespaces. The machine's network and mounts are not
# modified, and all processes that the script starts exit with it.

if [[ -z ${MILLRACE_SANDBOX:-} ]]; then
  sandbox=(unshare --mount --net --pid --fork --kill-child --mount-proc)
  if ! "${sandbox[@]}" true 2>/dev/null; then
    echo "skipped: creating namespaces requires root" >&2
    exit 77
  fi
  MILLRACE_SANDBOX=$(mktemp -d)
  export MILLRACE_SANDBOX
  trap 'rm -rf "$MILLRACE_SANDBOX"' EXIT
  "${sandbox[@]}" bash "$0" "$@"
  exit
fi

work=$MILLRACE_SANDBOX
export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
export OMPI_MCA_hwloc_base_binding_policy=none OMPI_MCA_mpi_yield_when_idle=1
export PRTE_MCA_hwloc_default_binding_policy=none

# start_hosts COUNT: creates host1, host2, ... Only host1 can read $work/private.
start_hosts() {
  local i
  mkdir -p /run/netns "$work/private"
  mount -t tmpfs none /run/netns
  ip link add switch up type bridge
  echo "127.0.0.1 localhost" >"$work/hosts"
  for ((i = 1; i <= $1; i++)); do
    ip netns add "host$i"
    ip link add "port$i" up master switch type veth peer name eth0 netns "host$i"
    ip -n "host$i" -batch - <<<"link set lo up
link set eth0 up
address add 10.77.0.$i/24 dev eth0"
    echo "10.77.0.$i host$i" >>"$work/hosts"
  done
  mount --bind "$work/hosts" /etc/hosts

  # Replaces ssh for mpirun. Its arguments are a host and a shell command.
  cat >"$work/enter" <<'SCRIPT'
#!/bin/bash
host=$1
shift
[[ $host == host1 ]] || hide="mount -t tmpfs none '$MILLRACE_SANDBOX/private';"
exec ip netns exec "$host" unshare --uts bash -c "hostname $host; ${hide:-} $*"
SCRIPT
  chmod +x "$work/enter"
}

# run_on_hosts host1:RANKS,host2:RANKS,... COMMAND...
run_on_hosts() {
  local command
  printf -v command '%q ' mpirun --mca plm_rsh_agent "$work/enter" --host "$@"
  "$work/enter" host1 "$command" </dev/null
}

# limit_link HOST_NUMBER RATE: limits the host's outgoing bandwidth, for example to 1gbit.
limit_link() {
  tc -n "host$1" qdisc replace dev eth0 root tbf rate "$2" burst 1mb latency 50ms
}

ip link set lo up
cd "$work" || exit
