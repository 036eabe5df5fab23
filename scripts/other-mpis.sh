#!/usr/bin/env bash
# Traces the corpus on what the tests lack. Arguments choose among: mpich5 abi openmpi5 slurm. The default is all.
# The first three need micromamba, and install into $MPIS. Slurm needs root, and runs in namespaces of its own.
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/setup.sh
MPIS=${MPIS:-${XDG_CACHE_HOME:-$HOME/.cache}/rmacheck-mpis}

corpus() { .venv/bin/python -m tests.corpus.elsewhere "$@"; }

# Its Fortran modules need the gfortran that they were built with.
from_conda() {
    [[ -d $MPIS/$1 ]] || micromamba create --yes --quiet --prefix "$MPIS/$1" --channel conda-forge "$1>=5,<6"
    [[ -d $MPIS/fortran ]] || micromamba create --yes --quiet --prefix "$MPIS/fortran" --channel conda-forge gfortran
}

mpich5() {
    from_conda mpich
    LD_LIBRARY_PATH=$MPIS/mpich/lib MPICH_CC=gcc MPICH_CXX=g++ MPICH_FC=$MPIS/fortran/bin/gfortran \
        FI_PROVIDER=tcp FI_TCP_IFACE=lo UCX_TLS=self,sm corpus "$MPIS/mpich/bin" "${1:-}" "$MPIS/mpich/bin/mpiexec"
}

abi() { mpich5 _abi; }

openmpi5() {
    from_conda openmpi
    LD_LIBRARY_PATH=$MPIS/openmpi/lib OMPI_CC=gcc OMPI_CXX=g++ OMPI_FC=$MPIS/fortran/bin/gfortran \
        OMPI_MCA_btl=self,sm OMPI_MCA_pml=ob1 PRTE_MCA_if_include=lo UCX_TLS=self,sm \
        OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 \
        corpus "$MPIS/openmpi/bin" "" "$MPIS/openmpi/bin/mpiexec" --oversubscribe
}

slurm() {
    install_packages iproute2 munge slurm-client slurmctld slurmd
    unshare --net --uts --mount --pid --fork --mount-proc bash "$0" slurm_node
}

# One node on the loopback interface. All daemons end with the namespace.
slurm_node() {
    hostname localhost
    ip link set lo up
    ip address add 10.0.0.1/32 dev lo # or getaddrinfo finds no address
    mount -t tmpfs -o mode=755 none /run
    mkdir /run/munge /run/slurm
    mungekey --create --keyfile /run/munge/key
    munged --force --key-file /run/munge/key --log-file /run/munge/log --seed-file /run/munge/seed
    export SLURM_CONF=/run/slurm/slurm.conf
    printf '%s\n' ClusterName=one SlurmctldHost=localhost SlurmUser=root StateSaveLocation=/run/slurm \
        SlurmdSpoolDir=/run/slurm/spool ProctrackType=proctrack/linuxproc TaskPlugin=task/none KillWait=1 \
        SlurmdParameters=config_overrides 'NodeName=localhost CPUs=16' 'PartitionName=all Nodes=ALL Default=YES' >$SLURM_CONF
    slurmctld && slurmd
    timeout 60 srun true
    MPICC=mpicc.openmpi OMPI_MCA_osc=sm,rdma,pt2pt OMPI_MCA_pml=ob1 OMPI_MCA_mpi_yield_when_idle=1 \
        corpus /usr/bin .openmpi srun --mpi=pmix --kill-on-bad-exit
}

[[ ${1:-} == slurm_node ]] || install_rmacheck '.[test]'
(($#)) || set -- mpich5 abi openmpi5 slurm
status=0
for part; do "$part" || status=1; done
exit $status
