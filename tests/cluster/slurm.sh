# shellcheck shell=bash
# A Slurm cluster on the hosts of hosts.sh, which must be sourced first. Its network is
# isolated, so it needs no authentication, and its daemons end with the script.

# wait_until SECONDS COMMAND...: waits until the command succeeds.
wait_until() {
  local deadline=$((SECONDS + $1))
  until "${@:2}"; do
    ((SECONDS < deadline)) || return 1
    sleep 0.05
  done
}

nodes_are_idle() { [[ $(sinfo --noheader --states=idle --format=%D 2>/dev/null) == 2 ]]; }

# start_slurm: the nodes are host1 and host2, with two CPUs each.
start_slurm() {
  local directory=${work:?}/daemons node
  PATH+=:/usr/sbin
  if ! command -v slurmctld slurmd >/dev/null; then
    echo "skipped: Slurm is not installed; ./bootstrap test installs it" >&2
    exit 77
  fi
  unset "${!SLURM_@}" "${!SBATCH_@}"
  start_hosts 2
  ip address add 10.77.0.254/24 dev switch
  mkdir -p "$directory"/{controller,host1,host2}
  export SLURM_CONF=$directory/slurm.conf
  printf '%s\n' >"$SLURM_CONF" \
    ClusterName=millrace "SlurmctldHost=$(hostname --short)(10.77.0.254)" SlurmUser=root \
    AuthType=auth/none CredType=cred/none MailProg=/bin/true \
    "StateSaveLocation=$directory/controller" "SlurmctldPidFile=$directory/controller/pid" \
    "SlurmdSpoolDir=$directory/%n" "SlurmdPidFile=$directory/%n/pid" "TmpFS=$directory/%n" \
    ProctrackType=proctrack/linuxproc SelectType=select/cons_tres SelectTypeParameters=CR_CPU \
    SchedulerParameters=sched_interval=1,batch_sched_delay=0,sched_min_interval=0 \
    SlurmdParameters=config_overrides 'NodeName=host[1-2] CPUs=2 RealMemory=2048' \
    'PartitionName=all Nodes=host[1-2] Default=YES'
  # No cgroups are used, and this plugin is the one that does not look for them.
  echo CgroupPlugin=cgroup/v1 >"$directory/cgroup.conf"
  slurmctld -D &>"$directory/controller.log" &
  for node in host1 host2; do
    "$work/enter" "$node" exec slurmd -D &>"$directory/$node.log" &
  done
  wait_until 30 nodes_are_idle || fail "Slurm did not start: $(tail "$directory"/*.log)"
}

has_no_steps() { ! grep -qsx slurmstepd /proc/[0-9]*/comm; }

# get_job_state JOB: prints a state such as RUNNING.
get_job_state() { squeue --noheader --states=all --jobs="$1" --format=%T; }

is_in_state() { [[ $(get_job_state "$1") =~ ^($2)$ ]]; }

# wait_for_state JOB STATE: fails if the job ends in any other state.
wait_for_state() {
  wait_until 90 is_in_state "$1" "$2|COMPLETED|FAILED|CANCELLED|TIMEOUT" || true
  is_in_state "$1" "$2" || fail "job $1 is $(get_job_state "$1"), not $2: $(cat "millrace-$1.log")"
}
